import pytest
import socketio
from playwright.sync_api import expect

from benchmarks.running import wait_until


def test_an_admin_makes_a_kiosk_link_and_revokes_it_under_its_open_sockets(start, visit, browser):
    twin = start("serve", "site.floortwin")
    admin = visit(twin, "/access")
    expect(admin.locator("#token-list")).to_contain_text("Start token")
    admin.get_by_role("button", name="Make a kiosk link").click()
    expect(admin.locator("#token-list")).to_contain_text("Kiosk 1")
    link = admin.locator("#token-made input").input_value()
    token = link.removeprefix(f"{twin.url}/kiosk?token=")

    with browser.new_page() as wall, twin.socket(headers={"Authorization": f"Bearer {token}"}) as program:
        wall.goto(f"{twin.url}/log?token={token}")
        expect(wall.locator("#deeds")).to_contain_text("made the viewer token Kiosk 1")
        expect(wall.locator("#hold")).to_be_hidden()
        expect(wall.locator("#connection")).to_have_text("Live")

        expect(admin.locator("#token-list")).to_contain_text("Last used")
        admin.locator("#token-list summary").click()
        admin.get_by_role("button", name="Revoke for good").click()
        expect(wall.locator("body.lost")).to_be_attached()
        wait_until(lambda: not program.client.connected)
        assert wall.reload().status == 401
    with (
        pytest.raises(socketio.exceptions.ConnectionError),
        twin.socket(headers={"Authorization": f"Bearer {token}"}),
    ):
        pass

    admin.get_by_role("button", name="Sign out").click()
    expect(admin.get_by_label("Token", exact=True)).to_be_visible()
