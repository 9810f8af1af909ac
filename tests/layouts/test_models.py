import csv

from playwright.sync_api import expect

from layouts.models.plots import confusion_matrix
from tests.bench import survey_csv
from tests.radio.comparing.surveys import scans_csv
from twin.radio.comparing.results import Confusion

MARKUP = "<b>bold</b>"


def test_names_of_places_are_not_markup_to_plotly():
    drawn = confusion_matrix(Confusion(labels=(MARKUP, "50%"), cells=((0, 1, 3),)))
    assert drawn["layout"]["xaxis"]["ticktext"] == ["&lt;b&gt;bold&lt;/b&gt;", "50&#37;"]
    assert drawn["data"][0]["hovertext"] == ["&lt;b&gt;bold&lt;/b&gt; taken for 50&#37;: 3 scans"]


def test_models_are_compared_on_a_test_file_and_one_is_made_live(start, visit, choose_file, tmp_path):
    twin = start("serve", "site")
    page = visit(twin, "/models")
    expect(page.locator("#leaderboard")).to_contain_text("Upload a survey")
    assert twin.call("GET", "comparison").status_code == 404
    twin.call("PUT", "surveys/survey.csv", data=survey_csv())

    walk = [(x, 3, MARKUP if x < 4 else "cart", (x, 3)) for x in range(1, 10)]
    (tmp_path / "walk.csv").write_bytes(scans_csv(["x", "y", "device"], walk))
    page.click("text=Test on another file")
    choose_file(page, tmp_path / "walk.csv")
    page.click("#no-models")
    expect(page.locator("#comparison-models :checked")).to_have_count(0)
    for title in ("Floortwin", "MKNN"):
        page.locator("#comparison-models").get_by_text(title, exact=True).click()
    expect(page.locator("#comparison-inputs")).to_contain_text("walk.csv")
    page.click("#compare")
    expect(page.locator("#comparison-jobs")).to_contain_text("Compared 2 models")

    [mknn] = [model for model in twin.get("comparison")["models"] if model["name"] == "mknn"]
    row = page.locator("#leaderboard tr", has_text="MKNN")
    expect(row.locator(".lead")).to_have_text(f"{mknn['mean_error_m']:.2f}")
    expect(page.locator("#leaderboard tr:has(.live)")).to_contain_text("Floortwin")
    row.get_by_role("button").click()
    expect(page.locator("#error-cdf .legendtext").first).to_have_text("MKNN")
    expect(page.locator("#error-map .scatterlayer .point")).to_have_count(9)
    expect(page.locator("#against-time .scatterlayer .point")).to_have_count(36)
    expect(page.locator("#by-size .scatterlayer .js-line").first).to_have_css("stroke", "rgb(20, 98, 207)")
    expect(page.locator(".plots tbody th")).to_have_text(["cart", MARKUP])
    assert len(twin.get("comparison/test-file/mknn")["located"]["x"]) == 9

    page.click("text=Make it live")
    expect(page.locator("#leaderboard tr:has(.live)")).to_contain_text("MKNN")
    page.click("#shown-split >> text=Random 80/20")
    expect(page.locator("#leaderboard .warning")).to_contain_text("Optimistic")
    with page.expect_download() as download:
        page.click("text=Export CSV")
    rows = csv.DictReader(download.value.path().read_text().splitlines())
    assert [(row["split"], row["scans"]) for row in rows] == [("test-file", "9")] * 2 + [("80-20", "48")] * 2
