import json
import math

import numpy as np
import pytest
import shapely

from app.frames import floor as frames
from tests.bench import rssi_at
from tests.connectors.plant import MACS, SPOT
from tests.store.on_disk import bytes_under
from twin.errors import InputError
from twin.messages import PositionMessage, ScanBatch, ScanMessage
from twin.plan.places import Zone, ZoneKind
from twin.tracking import overheard, tags
from twin.tracking.tags import TagChange
from twin.twin import Twin

ALICE, PHONE = "badge-4711", "5a:11:22:33:44:55"


def walk(plant):
    for x in (1, 2, 3, 4):
        positions = [{"id": ALICE, "kind": "person", "x": x, "y": 1}, {"id": "cart7", "x": x, "y": 3}]
        plant.post("/api/v1/positions", {"assets": positions})
        plant.bench.run(3, plant.twin.zones.step)
        plant.twin.history.step()


def patch(plant, token, tag_id, **change):
    return plant.call(token, f"/api/v1/tags/{tag_id}", "PATCH", json=change).status_code


def test_names_kinds_and_groups_are_kept_and_the_given_kind_wins(plant, database):
    walk(plant)
    assert patch(plant, plant.operator, "cart7", name=" Red cart ", kind="robot", group="Carts") == 200
    assert [patch(plant, plant.viewer, "cart7", name="x"), patch(plant, plant.operator, "cart7")] == [
        403,
        422,
    ]
    plant.twin.receive_positions([PositionMessage(id="cart7", x=1, y=1, kind="tag")])
    for twin in (plant.twin, Twin(database)):
        cart = frames.assets_json(twin.snapshot)["assets"]
        assert [(a["name"], a["kind"], a["group"]) for a in cart if a["id"] == "cart7"] == [
            ("Red cart", "robot", "Carts")
        ]
    assert [
        each["id"] for each in plant.call(plant.viewer, "/api/v1/tags?search=RED+carts").json["tags"]
    ] == ["cart7"]
    patch(plant, plant.operator, "cart7", kind=None)
    assert (plant.bench.assets()["cart7"].kind, plant.twin.tags.label("cart7")) == ("tag", "Red cart")


def test_a_full_site_drops_only_tags_that_nobody_described(plant, monkeypatch):
    monkeypatch.setattr(tags, "MAX_TAGS", 3)
    plant.twin.tags.notice_people(["a", "b"])
    plant.twin.tags.change(["c", "d"], TagChange(group="g"))
    with pytest.raises(InputError, match="at most 3"):
        plant.twin.tags.change(["e", "f"], TagChange(group="g"))
    assert list(plant.twin.tags.naming.tags) == ["b", "c", "d"]


def test_a_hidden_person_reaches_nobody_but_an_admins_list_of_tags(plant):
    walk(plant)
    patch(plant, plant.operator, ALICE, name="Alice Example")
    plant.post("/api/v1/positions", {"assets": [{"id": ALICE, "x": "far"}]})
    hide = {"method": "PUT", "json": {"names_hidden": True}}
    assert plant.call(plant.operator, "/api/v1/privacy", **hide).status_code == 403
    assert plant.call(plant.admin, "/api/v1/privacy", **hide).json == {"names_hidden": True}

    snapshot = plant.twin.snapshot
    roster, batch = frames.roster(snapshot), ScanBatch(scans=[ScanMessage(tag=ALICE, rssi={})])
    assert (roster["ids"], roster["names"]) == (["hidden-1", "cart7"], ["Person 1", "cart7"])
    told = [json.dumps([roster, frames.scans_json(snapshot, batch.scans)])]
    for route in ("assets", "tags", "sources", "tags?search=alice"):
        told += [plant.call(token, f"/api/v1/{route}").text for token in (plant.viewer, plant.operator)]
    assert not [text for text in told if "4711" in text or "Alice" in text] and told[-1] == '{"tags":[]}'
    assert [patch(plant, plant.operator, each, kind="tag") for each in ("hidden-1", ALICE)] == [403, 403]
    assert "Alice Example" in plant.call(plant.admin, "/api/v1/tags").text


def test_erasing_a_person_leaves_no_byte_of_them_in_the_site(plant, tmp_path):
    outline = tuple(shapely.box(1.5, 0.2, 4.8, 5).exterior.coords)[:4]
    plant.twin.places.add_zone(Zone(name="Press", outline=outline, kind=ZoneKind.AREA))
    walk(plant)
    patch(plant, plant.operator, ALICE, name="Alice Example", adopted=True)
    plant.twin.save_positions()
    assert (
        ALICE.encode() in bytes_under(tmp_path)
        and ALICE in plant.call(plant.viewer, "/api/v1/positions.csv").text
    )

    assert plant.call(plant.operator, f"/api/v1/tags/{ALICE}", "DELETE").status_code == 403
    assert plant.call(plant.admin, f"/api/v1/tags/{ALICE}", "DELETE").status_code == 200
    plant.bench.run(3, plant.twin.zones.step)
    plant.twin.history.close()
    assert b"4711" not in bytes_under(tmp_path) and b"Alice" not in bytes_under(tmp_path)
    for route in ("assets", "tags", "sources", "positions.csv"):
        assert ALICE not in plant.call(plant.admin, f"/api/v1/{route}").text
    assert "cart7" in plant.call(plant.viewer, "/api/v1/positions.csv").text


def test_a_passer_by_is_neither_stored_nor_shown_and_expires(plant, tmp_path, caplog):
    for dbm in ({PHONE.upper(): -70}, {PHONE: "loud"}, [PHONE]):
        plant.post("/passive", {"f": "p", "d": "gate", "s": {"bluetooth": dbm}})
    plant.bench.run(1, plant.twin.history.step)
    [heard] = plant.call(plant.operator, "/api/v1/overheard").json["overheard"]
    assert (heard["id"], heard["rssi"]) == (PHONE, {"gate": -70})
    routes = "assets", "tags", "sources", "overheard", "radio/health", "receivers"
    told = "".join(plant.call(plant.viewer, f"/api/v1/{route}").text for route in routes)
    assert PHONE not in (told + caplog.text + bytes_under(tmp_path).decode("latin-1")).lower()
    plant.bench.now_s += overheard.EXPIRES_S
    plant.bench.run(0.1)
    assert plant.twin.overheard.strangers() == []


def test_a_crowd_of_passers_by_is_bounded(plant):
    plant.twin.overhear([ScanMessage(tag=f"p{n}", rssi={f"r{n}": -70}) for n in range(2100)])
    assert plant.twin.overheard.count() == overheard.MAX_STRANGERS
    assert len(plant.twin.overheard.receivers()) == overheard.MAX_RECEIVERS


def test_a_tag_is_adopted_in_any_spelling_and_can_be_let_go(plant):
    def passed():
        return [scan.tag for scan in plant.twin.overheard.sift([ScanMessage(tag=PHONE, rssi={"gate": -70})])]

    spelt = PHONE.replace(":", "").upper()
    assert passed() == []
    plant.call(plant.operator, "/api/v1/tags", "PATCH", json={"ids": [spelt, "other"], "adopted": True})
    assert (passed(), plant.twin.overheard.strangers()) == ([spelt], [])
    patch(plant, plant.operator, spelt, adopted=False)
    assert (passed(), plant.twin.overheard.count()) == ([], 1)


@pytest.mark.parametrize("period_s", [0.5, 5, 40])
def test_a_still_tag_stays_put_however_seldom_its_receivers_report(surveyed, period_s):
    tag, errors_m = f"still {period_s}", []
    surveyed.twin.tags.change([tag], TagChange(adopted=True))
    for _ in range(10):
        for name, dbm in rssi_at(*SPOT).items():
            surveyed.bench.now_s += period_s / len(MACS)
            surveyed.twin.overhear([ScanMessage(tag=tag, rssi={MACS[name]: dbm + len(errors_m) % 3 - 1})])
            asset = surveyed.bench.assets()[tag]
            errors_m.append(math.dist((asset.x, asset.y), SPOT))
    assert np.max(errors_m[25:]) < 1
