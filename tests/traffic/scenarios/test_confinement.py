"""Each canary is first shown to be within the reach of SUMO alone, where SUMO would run the scenario."""

import socket
import stat
from zipfile import ZipInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.traffic.scenarios.running import FLOW, config, elements, trips, write, zipped
from twin.errors import InputError
from twin.traffic.scenarios.staging import stage
from twin.traffic.scenarios.vetting import vet

CANARY = '<additional><poi id="canary" x="0" y="0"/></additional>'


def test_nothing_that_a_scenario_names_is_written(files, tmp_path):
    out, cwd = tmp_path / "outside", tmp_path / "cwd"
    out.mkdir()
    cwd.mkdir()
    files["a.sumocfg"] = config(
        f'<end value="60"/><summary value="{out}/1"/><log value="../outside/2"/><fcd-output value="own.xml"/>'
        f'<save-state.times value="5"/><save-state.prefix value="{out}/3"/>'
        f'<device.rerouting.probability value="1"/><device.rerouting.output value="{out}/4"/>'
    )
    files["a.add.xml"] = f"""<additional>
        <inductionLoop id="a" lane="west_in_0" pos="5" file="{out}/5"/>
        <instantInductionLoop id="b" lane="west_in_0" pos="5" file="../outside/6"/>
        <laneAreaDetector id="c" lane="west_in_0" pos="5" length="9" file="{out}/7"/>
        <edgeData id="d" file="{out}/8"/>
        <routeProbe id="e" edge="west_in" period="60" file="{out}/9"/>
        <vTypeProbe id="f" period="9" file="{out}/10"/>
        <calibrator id="g" edge="west_in" pos="5" output="{out}/11">
            <flow begin="0" end="9" speed="9"/></calibrator>
        <tlLogic id="centre" programID="own" type="actuated"><param key="file" value="{out}/12"/>
            <phase duration="9" minDur="5" maxDur="20" state="{"G" * 16}"/></tlLogic>
        <timedEvent type="SaveTLSStates" source="centre" dest="{out}/13"/>
        <vType id="watched"><param key="has.ssm.device" value="true"/></vType>
        <vType id="filed"><param key="has.ssm.device" value="true"/>
            <param key="device.ssm.file" value="{out}/14"/></vType>
        <vType id="robot"><param key="has.toc.device" value="true"/>
            <param key="device.toc.file" value="{out}/15"/>
            <param key="device.toc.manualType" value="DEFAULT_VEHTYPE"/>
            <param key="device.toc.automatedType" value="robot"/></vType>
    </additional>"""
    kinds = (
        f'<trip id="{k}" type="{k}" depart="0" from="east_in" to="west_out"/>'
        for k in ("watched", "filed", "robot")
    )
    files["a.rou.xml"] = f"<routes>{''.join(kinds)}{FLOW}</routes>"
    source = write(tmp_path / "own", files)
    scenario = stage(source, tmp_path / "staged", confined=True)
    before = sorted(tmp_path.rglob("*"))
    assert trips(scenario.config, cwd=cwd)
    assert sorted(tmp_path.rglob("*")) == before
    assert not any(out.iterdir())

    trips(source, cwd=cwd)
    assert len(list(out.iterdir())) == 15
    assert any(cwd.iterdir())


def test_an_output_cannot_be_a_socket(files, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        files["a.sumocfg"] = config(f'<end value="5"/><summary-output value="{address}"/>')
        files["a.add.xml"] = f'<a><inductionLoop id="a" lane="west_in_0" pos="5" file="{address}"/></a>'
        source = write(tmp_path / "own", files)
        trips(stage(source, tmp_path / "staged", confined=True).config)
        with pytest.raises(BlockingIOError):
            listener.accept()

        trips(source)
        listener.accept()[0].close()


READERS = {
    "configuration": lambda path: {"a.sumocfg": config(additional=path)},
    "weights": lambda path: {"a.sumocfg": config(f'<weight-files value="{path}"/>')},
    "include": lambda path: {"a.add.xml": f'<a><include href="{path}"/></a>'},
    "network": lambda path: {"a.net.xml": f'<net><include href="{path}"/></net>'},
    "sign": lambda path: {"a.add.xml": f'<a><variableSpeedSign id="v" lanes="west_in_0" file="{path}"/></a>'},
    "rerouter": lambda path: {"a.add.xml": f'<a><rerouter id="r" edges="west_in" file="{path}"/></a>'},
    "calibrator": lambda path: {"a.add.xml": f'<a><calibrator id="c" edge="west_in" file="{path}"/></a>'},
    "entity": lambda path: {"a.add.xml": f'<!DOCTYPE a [<!ENTITY e SYSTEM "{path}">]><a>&e;</a>'},
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("as_zip", [False, True])
def test_nothing_outside_is_read(files, reader, as_zip, tmp_path, monkeypatch):
    canary = write(tmp_path, {"canary.xml": CANARY})
    monkeypatch.setenv("HOME", str(tmp_path))
    own = tmp_path / "own"
    own.mkdir()
    (own / "link.xml").symlink_to(canary)
    (own / "up").symlink_to(tmp_path)
    paths = (canary, "../canary.xml", "..\\canary.xml", "%2e%2e/canary.xml", "link.xml", "UP/canary.xml")
    for number, path in enumerate((*paths, "~/canary.xml", "${HOME}/canary.xml", f"file://{canary}")):
        changed = files | READERS[reader](path)
        source = zipped(own / "a.zip", changed) if as_zip else write(own, changed)
        with pytest.raises(InputError, match=r"not in the zip|did not come with it|environment|DOCTYPE"):
            stage(source, tmp_path / f"staged{number}", confined=True)


def test_an_option_cannot_show_the_environment(files, tmp_path, monkeypatch):
    monkeypatch.setenv("CANARY", "sings")
    files["a.sumocfg"] = config('<routing-algorithm value="${CANARY}"/>')
    with pytest.raises(InputError, match="environment variable") as refusal:
        stage(write(tmp_path, files), tmp_path / "staged", confined=True)
    assert "sings" not in str(refusal.value)


def test_names_and_links_in_a_zip_lead_nowhere(files, tmp_path):
    canary = write(tmp_path, {"canary.xml": CANARY})
    strays = {"../stray": "", str(tmp_path / "stray"): "", "../canary.xml": ""}
    stage(zipped(tmp_path / "a.zip", files | strays), tmp_path / "staged", confined=True)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.zip", "canary.xml", "staged"]
    assert canary.read_text() == CANARY

    link = ZipInfo("a.add.xml")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    del files["a.add.xml"]
    with pytest.raises(InputError, match="not valid XML"):
        stage(zipped(tmp_path / "b.zip", files | {link: str(canary)}), tmp_path / "again", confined=True)


def test_paths_that_sumo_reads_in_passing_do_not_reach_it(files, tmp_path):
    path = write(tmp_path, {"canary.xml": CANARY})
    files["a.sumocfg"] = config(
        f'<end value="9"/><phemlight-path value="{path}"/><astar.all-distances value="{path}"/>'
        f'<configuration-file value="{path}"/><device.ssm.filter-edges.input-file value="{path}"/>'
    )
    files["a.net.xml"] = files["a.net.xml"].replace('projParameter="!"', f'projParameter="+init={path}:1"')
    files["a.add.xml"] = f"""<?xml-stylesheet href="{path}"?><!DOCTYPE a SYSTEM "{path}">
        <a xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="{path}">
        <poi id="p" x="0" y="0" imgFile="{path}" unheardOf="{path}"/><laneData id="d" edgesFile="{path}"/>
        <vType id="shipped" emissionClass="PHEMlight/PC_G_EU4"/><x:include xmlns:x="x" href="{path}"/>
        <vType id="t" osgFile="{path}" emissionClass="PHEMlight/../canary">
            <param key="carFollowModel.ccvf" value="canary.xml"/><param key="unheard.of" value="{path}"/>
        </vType></a>"""
    scenario = stage(write(tmp_path / "own", files), tmp_path / "staged", confined=True)
    assert not any("canary" in each.read_text() for each in scenario.config.parent.iterdir())
    assert [each.get("emissionClass") for each in elements(scenario, "vType")] == ["PHEMlight/PC_G_EU4", None]


@given(st.text("\"'<>&\n\t ;#aé/=", min_size=1))
def test_no_value_breaks_out_of_its_attribute(tmp_path_factory, text):
    escaped = "".join(f"&#{ord(letter)};" for letter in text)
    folder = tmp_path_factory.mktemp("quoted")
    files = {"a.sumocfg": '<c><n v="n.xml"/></c>', "n.xml": f'<net><edge name="{escaped}"/></net>'}
    scenario = stage(write(folder, files), folder / "staged", confined=False)
    assert [edge.attrib for edge in elements(scenario, "edge")] == [{"name": text}]


@pytest.mark.parametrize(
    "projection", ["!", "+proj=utm +zone=32 +ellps=WGS84 +datum=WGS84 +units=m +no_defs"]
)
def test_an_ordinary_projection_is_kept(projection):
    assert vet("location", {"projParameter": projection}, "net", str) == {"projParameter": projection}
