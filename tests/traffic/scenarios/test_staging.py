import gzip
import shutil
from zipfile import ZIP_BZIP2, ZipFile

import pytest

from tests.traffic.scenarios.running import FLOW, config, elements, trips, write, zipped
from twin.errors import InputError
from twin.traffic.scenarios import sources
from twin.traffic.scenarios.staging import pack, stage

REAL = ("cologne1", "cologne3", "ingolstadt1", "ingolstadt7", "bologna_acosta", "port_luebeck")


@pytest.mark.parametrize("name", REAL)
def test_a_real_scenario_runs_from_its_read_only_folder_as_sumo_runs_it(data, name, tmp_path):
    scenario = stage(next((data / "roads" / name).glob("*.sumocfg")), tmp_path / "staged", confined=False)
    writable = shutil.copytree(data / "roads" / name, tmp_path / "own", copy_function=shutil.copyfile)
    writable.chmod(0o755)
    before = sorted(scenario.config.parent.iterdir())
    end = ("--end", str(scenario.begin_s + 100))
    ours = trips(scenario.config, *end)
    assert len(ours) > 10
    assert ours == trips(next(writable.glob("*.sumocfg")), *end)
    assert sorted(scenario.config.parent.iterdir()) == before
    assert elements(scenario, "inductionLoop", "e1Detector")
    assert not scenario.made_up_demand


def test_options_and_includes_that_shape_the_simulation_are_kept(files, tmp_path):
    files["a.sumocfg"] = config(
        '<b value="0:00:10"/><e v="0:01:30"/><step-length>0.5</step-length><scale value="1.5"/>'
        '<lateral-resolution value="0.8"/><device.emissions.probability value="0.5"/>'
        '<device.rerouting.probability value="0.5"/><device.routing.period value="10"/>'
    )
    files["a.rou.xml"] = '<routes><include href="more/flows.xml"/></routes>'
    files["more/flows.xml"] = f'<routes><vType id="DEFAULT_VEHTYPE" tau="1.4"/>{FLOW}</routes>'
    files["a.add.xml"] = '<add><variableSpeedSign id="v" lanes="west_in_0" file="more/signs.xml"/></add>'
    files["more/signs.xml"] = '<vss><step time="20" speed="3"/></vss>'
    source = write(tmp_path / "own", files)
    scenario = stage(source, tmp_path / "staged", confined=True)
    assert (scenario.name, scenario.begin_s, scenario.end_s) == ("a", 10, 90)
    assert trips(scenario.config) == trips(source)


def test_options_that_flatter_the_measure_or_clash_are_dropped(files, tmp_path):
    plain = trips(write(tmp_path / "plain", files))
    files["a.sumocfg"] = config(
        '<end value="90"/><random value="true"/><seed value="3"/><time-to-teleport.highways value="1"/>'
        '<time-to-teleport.highways.min-speed value="1"/><device.tripinfo.probability value="0.1"/>'
        '<output-prefix value="x"/><precision value="0"/><human-readable-time value="true"/>'
        '<num-clients value="2"/><gui-settings-file value="absent.xml"/><osg-view value="true"/>'
    )
    files["a.rou.xml"] = (
        '<routes><vType id="DEFAULT_VEHTYPE" timeToTeleport="1">'
        f'<param key="has.tripinfo.device" value="false"/></vType>{FLOW}</routes>'
    )
    scenario = stage(write(tmp_path / "own", files), tmp_path / "staged", confined=False)
    assert trips(scenario.config) == plain


def test_a_zip_from_another_system_gives_the_same_run(files, tmp_path):
    untidy = {
        "My town, 2\\Run.SUMOCFG": (
            '<c><n value="NETS\\Town, centre.net.xml.gz"/><routes value="..\\trips%20a.xml, b.xml"/>'
            '<a value="C:\\Users\\me\\Straße.xml"/><end value="90"/></c>'
        ).encode("utf-16"),
        "My town, 2/nets/town, centre.net.xml.gz": gzip.compress(files["a.net.xml"].encode()),
        "trips a.xml": files["a.rou.xml"],
        "My town, 2/b.xml": "<routes/>",
        "My town, 2/Straße.xml": files["a.add.xml"],
        "__MACOSX/My town, 2/._Run.SUMOCFG": b"\0\5",
    }
    scenario = stage(zipped(tmp_path / "Town.ZIP", untidy), tmp_path / "staged here", confined=True)
    assert scenario.name == "Town"
    assert trips(scenario.config) == trips(write(tmp_path / "plain", files))


def test_a_packed_scenario_stages_to_the_same_files(crossroads, tmp_path):
    archive = write(tmp_path, {"again.zip": pack(crossroads)})
    again = stage(archive, tmp_path / "staged", confined=True)
    assert trips(again.config) == trips(crossroads.config)
    assert len(elements(again, "inductionLoop")) == 8
    assert again.made_up_demand


def test_a_file_from_the_command_line_may_name_inputs_elsewhere(files, tmp_path, monkeypatch):
    monkeypatch.setenv("TOWN", str(tmp_path))
    elsewhere = config(net="../A.NET.xml", routes="${TOWN}/a.rou.xml", additional=tmp_path / "a.add.xml")
    source = write(tmp_path, {"runs, old/b.sumocfg": elsewhere, **files})
    scenario = stage(source, tmp_path / "staged", confined=False)
    assert scenario.end_s == 3600
    assert trips(scenario.config)


@pytest.mark.parametrize("count", [0, 1, 5, 90])
def test_sensors_are_as_many_as_asked_for(files, count, tmp_path):
    own = (f'<e1Detector id="loop_west_in_{n}" lane="west_in_{n}" pos="9" file="out.xml"/>' for n in (0, 1))
    files["a.add.xml"] = f"<additional>{''.join(own)}</additional>"
    scenario = stage(write(tmp_path, files), tmp_path / "staged", confined=False, sensors=count)
    loops = elements(scenario, "inductionLoop", "e1Detector")
    assert len({loop.get("id") for loop in loops}) == len(loops) == count
    assert trips(scenario.config)


def test_sensors_lie_before_the_stop_lines(crossroads):
    lengths_m = {lane.get("id"): float(lane.get("length")) for lane in elements(crossroads, "lane")}
    loops = {loop.get("lane"): float(loop.get("pos")) for loop in elements(crossroads, "inductionLoop")}
    assert loops == {
        lane: pytest.approx(length_m - 30) for lane, length_m in lengths_m.items() if "_in_" in lane
    }


def late(vehicle):
    """After so many that SUMO reads it only well into the run."""
    early = "".join(f'<trip id="{n}" depart="{n * 300}" from="west_in" to="east_out"/>' for n in range(9))
    return {"a.sumocfg": config(routes="my trips.xml"), "my trips.xml": f"<routes>{early}{vehicle}</routes>"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"b.sumocfg": config()}, "holds 2 scenarios: a.sumocfg, b.sumocfg"),
        (
            {"a.sumocfg": config(routes="a.rou.xml,gone.xml")},
            "a.sumocfg names gone.xml, which is not in the zip",
        ),
        ({"a.sumocfg": "<configuration/>"}, "names no road network"),
        ({"a.sumocfg": config('<rout-files value="x"/>')}, "no option named rout-files"),
        ({"a.sumocfg": config('<net value="b.xml"/>')}, "sets net-file twice"),
        ({"a.sumocfg": config('<end value="noon"/>')}, "end is 'noon', which is not a number"),
        ({"a.sumocfg": config('<begin value="9"/><end value="5"/>')}, "must end after it begins"),
        ({"a.sumocfg": config('<end value="3:0:0:0"/>')}, "within 48 hours"),
        ({"a.sumocfg": config('<step-length value="0.001"/>')}, "at least 0.01 s"),
        ({"a.sumocfg": config('<load-state value="a.add.xml"/>')}, "saved state"),
        ({"a.sumocfg": config('<mesosim value="true"/>')}, "mesoscopic"),
        ({"a.sumocfg": config('<scale value="1e6"/>')}, "24,000,000 vehicles and people"),
        ({"a.rou.xml": '<r><flow number="3000000"/></r>'}, "the limit is 2,000,000"),
        ({"a.rou.xml": '<r><personFlow period="exp(1e5)"/></r>'}, "the limit is 2,000,000"),
        ({"a.rou.xml": "<routes>\n\n<trip"}, r"a.rou.xml, line 3: this is not valid XML \(it ends too early"),
        ({"a.rou.xml": '<?xml version="1.0" encoding="none"?><r/>'}, "a.rou.xml, line 1: unknown encoding"),
        ({"a.rou.xml": gzip.compress(b"<routes/>")[:-9]}, "a.rou.xml: the archive is damaged"),
        ({"a.rou.xml": ""}, "a.rou.xml is empty"),
        ({"a.add.xml": "<a>" * 40}, "nested over 32 deep"),
        ({"a.add.xml": '<a><include href="a.add.xml"/></a>'}, "in a circle"),
        ({"a.add.xml": "<a>" + '<include href="b"/>' * 600 + "</a>", "b": "<a/>"}, "over 500 files"),
        ({"a.add.xml": '<a><busStop id="s" lane="nowhere_0"/></a>'}, "SUMO cannot run town.zip: .*nowhere_0"),
        ({"a.net.xml": "<routes/>"}, "SUMO cannot run town.zip: .*network"),
        (late('<trip id="x" depart="3000" from="nowhere" to="east_out"/>'), "'nowhere' .* not known"),
        (late('<trip id="x" depart="3000" from="east_out" to="west_in"/>'), "'x' has no valid route"),
    ],
)
def test_a_broken_upload_is_refused_with_its_cause(files, change, cause, tmp_path):
    with pytest.raises(InputError, match=cause) as refusal:
        stage(zipped(tmp_path / "town.zip", files | change), tmp_path / "staged", confined=True)
    assert str(tmp_path) not in str(refusal.value)


def test_a_fault_that_the_run_never_reaches_is_no_reason_to_refuse(files, tmp_path):
    files |= late('<trip id="x" depart="3000" from="nowhere" to="east_out"/>')
    files["a.sumocfg"] = config('<end value="100"/>', routes="my trips.xml")
    assert stage(write(tmp_path, files), tmp_path / "staged", confined=True).end_s == 100


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.zip", "not a zip"),
        ("a.net.xml", "not a road scenario"),
        ("a.osm.pbf", "osmium cat"),
        ("a.sumocfg", "XML"),
    ],
)
def test_another_kind_of_file_is_told_what_to_be(name, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        stage(write(tmp_path, {name: b"\0\1"}), tmp_path / "staged", confined=True)


def test_a_zip_whose_unpacking_cannot_be_bounded_is_refused(tmp_path):
    with ZipFile(tmp_path / "a.zip", "w", ZIP_BZIP2) as archive:
        archive.writestr("a.sumocfg", config())
    with pytest.raises(InputError, match="with Deflate"):
        stage(tmp_path / "a.zip", tmp_path / "staged", confined=True)


def test_unpacking_stops_at_the_limit(files, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_UNPACKED_BYTES", 2**21)
    files["a.add.xml"] = gzip.compress(b"<a>" + b" " * 2**22)
    with pytest.raises(InputError, match="unpacks to over 2 MB"):
        stage(zipped(tmp_path / "a.zip", files), tmp_path / "staged", confined=True)
