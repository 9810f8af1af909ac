import pytest

from twin.errors import InputError
from twin.production.kpis.logs.contents import look_into
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.read import read_log
from twin.production.kpis.report import kpi_report
from twin.production.shop import Shop


@pytest.fixture
def kpis_of(tmp_path):
    def read(*lines, **options):
        (tmp_path / "log.csv").write_text("\n".join(lines))
        shop = Shop(time_zone="Europe/Rome")
        return kpi_report(
            read_log(tmp_path / "log.csv", LogOptions(**options), shop).events, shop
        ).whole.overall

    return read


def test_real_machines_import_with_their_gaps_and_quality_unknown(data):
    path = data / "production" / "machine-states.csv"
    contents = look_into(path, LogOptions()).contents
    roles = {each.name: each.role for each in contents.columns if each.role}
    assert roles == {
        "ts": "time",
        "asset": "machine",
        "items": "made",
        "status": "state",
        "product": "product",
    }
    assert [(each.value, each.state) for each in contents.values] == [("2", None), ("1", None), ("3", None)]
    options = LogOptions(states={"1": "setup", "2": "running", "3": "down"})
    whole = kpi_report(read_log(path, options, Shop()).events, Shop()).whole
    assert whole.overall.made == sum(float(line.split(",")[2]) for line in path.read_text().splitlines()[1:])
    assert (whole.overall.quality, whole.overall.oee) == (None, None)
    assert whole.machines["0"].state_s["unknown"] > 56 * 3600
    assert whole.machines["0"].state_s["down"] == 0


def test_machines_run_between_the_rows_of_a_list_of_stops(kpis_of):
    lines = "Date;Start;End;Reason", "2026-01-05;22:00;22:30;Lunch", "2026-01-05;23:45;00:15;Jam"
    assert kpis_of(*lines).availability == pytest.approx(75 / 105)
    assert kpis_of(*lines, reports="stretches").state_s["unknown"] == 75 * 60


@pytest.mark.parametrize(("heading", "cell"), [("Duration (min)", "90"), ("Duration", "1:30:00")])
def test_a_stop_may_have_a_duration(kpis_of, heading, cell):
    assert kpis_of(f"Start,{heading}", f"2026-01-05 06:00,{cell}").mttr_s == 5400


def test_a_stop_may_end_in_autumns_repeated_hour(kpis_of):
    assert kpis_of("start,end", "2026-10-25 02:50,2026-10-25 02:10").mttr_s == 1200


@pytest.mark.parametrize("direction", [1, -1])
def test_autumns_repeated_hour_counts_twice(kpis_of, direction):
    rows = [f"2026-10-25 {hour:02}:{minute}0,run,1" for hour in (1, 2, 2, 3) for minute in range(6)]
    kpis = kpis_of("time,state,parts", *rows[::direction])
    assert (kpis.made, kpis.planned_s) == (24, 230 * 60)


def test_a_log_of_changes_is_never_silent(kpis_of):
    rows = "2026-01-05 06:00,Idle", "2026-01-05 06:01,Run", "2026-01-05 06:02,Down", "2026-01-05 16:02,Run"
    assert kpis_of("time,state", *rows).mttr_s == 36_000


def test_a_machine_that_is_typed_in_two_ways_is_one(kpis_of):
    assert (
        kpis_of("time,machine,state", "06:00,Saw 1,Run", "07:00,SAW1.,Down", "08:00,Saw 1,Run").availability
        == 0.5
    )


def test_a_count_that_keeps_rising_is_a_counter(kpis_of):
    assert (
        kpis_of("time,good", *(f"2026-01-05 06:{minute:02},{500 + minute}" for minute in range(30))).good
        == 29
    )


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["wann,Anlage,state", "2026-01-05 06:00,A,run"], r"--column time=NAME.*'wann'.*'Anlage' \(A\)"),
        (["time,state", "2026-01-05 06:00,Manual"], "--state 'Manual=STATE'"),
        (["time;made", "2026-01-05 06:00;1.250"], "line 2: .* decimals or thousands"),
        (["start,duration", "2026-01-05 06:00,5"], "--column 'duration_min=duration'"),
        (["start,end", "2026-01-05 06:00,2026-01-05 05:00"], "line 2: .* is before the row's start"),
        (["start,end,downtime (min),good", "06:00,13:00,47,900"], "Give each stop a row of its own"),
        (["time,good", "2026-01-05 06:00,-1"], "line 2: .* is negative"),
        (["time,good", *(f"2026-01-05 06:0{n},{n}" for n in range(4))], "--column 'good_counter=good'"),
    ],
)
def test_what_is_unclear_is_refused_with_the_way_out(kpis_of, lines, message):
    with pytest.raises(InputError, match=message):
        kpis_of(*lines)
