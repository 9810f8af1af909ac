import json


def test_the_template_is_labelled_and_passes_its_own_check(floortwin, tmp_path):
    floortwin("shop", "--template", "lab")
    assert "Made-up" in (tmp_path / "lab" / "orders.csv").read_text("utf-8")
    assert "7 machines, 4 products" in floortwin("shop", "lab")
    summary = json.loads(floortwin("shop", "lab", "--json"))
    assert summary["load"]["machines"][0]["shift_s"] == 77 * 3600
    assert summary["notes"] == []


def test_more_work_than_time_is_called_overloaded(floortwin, tmp_path):
    (tmp_path / "routings.csv").write_text("product,step,machine,cycle\nShaft,Cut,Saw,1 h\n")
    (tmp_path / "orders.csv").write_text("product,qty,release,due\nShaft,48,2027-01-04,2027-01-04\n")
    assert "200%  overloaded" in floortwin("shop", ".")


def test_it_asks_for_tables_or_a_template(floortwin):
    assert "--template" in floortwin("shop", status=2)
