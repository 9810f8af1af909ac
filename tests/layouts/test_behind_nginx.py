"""The twin under a path prefix, with TLS."""

import re
import subprocess
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from app.clients.remote import RemoteTwin
from benchmarks.running import TOKEN, wait_until
from layouts.navigation import PAGES, SECTIONS
from tests.programs import free_port, running
from twin.errors import InputError

ROOT = Path(__file__).parents[2]
TEMPORARY = " ".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
MAIN_FILE = f"""daemon off; master_process off; pid pid; events {{}}
http {{ access_log off; {TEMPORARY} include twin.conf; }}"""
CERTIFICATE = (
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=twin "
    "-addext subjectAltName=IP:127.0.0.1 -keyout floortwin.key -out floortwin.crt"
)
ADDRESSES = (
    "[...document.querySelectorAll('a[href], [src], form')].map((to) => to.href ?? to.src ?? to.action)"
)


@pytest.fixture
def root(start, program, tmp_path):
    """The twin's address behind deploy/nginx.conf, in which only the ports and the logs' folder differ."""
    twin, port = start("serve", tmp_path / "site"), free_port()
    shipped = (ROOT / "deploy" / "nginx.conf").read_text()
    ours = shipped.replace("127.0.0.1:8050", twin.url.removeprefix("http://"))
    ours = ours.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/var/log/nginx/", "")
    (tmp_path / "twin.conf").write_text(ours)
    (tmp_path / "main.conf").write_text(MAIN_FILE)
    subprocess.run([program("openssl"), *CERTIFICATE.split()], cwd=tmp_path, check=True, capture_output=True)
    with running([program("nginx"), "-p", tmp_path, "-c", "main.conf", "-e", "stderr"], tmp_path, port):
        yield f"https://127.0.0.1:{port}/twin/"


def test_nothing_leaves_the_prefix_behind_nginx(root, browser, choose_file, tmp_path):
    trust, met, faults = {"verify": tmp_path / "floortwin.crt", "timeout": 60}, set(), []
    with browser.new_page(ignore_https_errors=True) as page:
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda asked: met.add(asked.url))
        page.on("websocket", lambda socket: met.add(socket.url.replace("wss:", "https:")))
        page.goto(f"{root}production/logs")
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Open").click()
        expect(page.locator("#connection")).to_have_text("Live")
        assert page.url == f"{root}production/logs"
        assert [(each["path"], each["secure"]) for each in page.context.cookies()] == [("/twin/", True)]

        (tmp_path / "a log.csv").write_text("time,state\n2026-01-05 06:00,running\n")
        choose_file(page, tmp_path / "a log.csv")
        expect(page.locator("#log-draft")).to_contain_text("a log.csv")

        for each in (each for section in SECTIONS for each in section.pages):
            if each.path != "/kiosk":  # it has no navigation, so it comes last
                page.locator(f'nav a[href="{each.link}"]').last.click()
                expect(page.locator(f'nav a.active[href="{each.link}"]').last).to_be_attached()
                page.wait_for_function("!dash_stores[0].getState().isLoading")
                met.update(page.evaluate(ADDRESSES))
        assert {root + path[1:] for path in PAGES} <= met

        page.get_by_role("link", name="Devices", exact=True).click()
        address = page.locator("summary", has_text="/v2").inner_text().replace("TOKEN", TOKEN)
        cart = [{"provider_id": "cart/7", "position": {"type": "Point", "coordinates": [12, 3]}}]
        assert requests.put(f"{address}/providers/locations", json=cart, **trust).ok
        described = page.request.get(f"{root}api/v1/openapi.json").json()
        assert described["servers"] == [{"url": root.removesuffix("/")}]
        page.get_by_role("link", name="Floor", exact=True).click()
        expect(page.locator("#asset-list")).to_contain_text("cart/7")

        page.get_by_role("link", name="Start token").click()
        page.get_by_role("button", name="Make a kiosk link").click()
        kiosk_link = page.locator("#token-made input").input_value()
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token", exact=True)).to_be_visible()
        page.goto(kiosk_link)
        expect(page.locator(".on-kiosk .kiosk [data-stop]").first).to_be_visible()
        met.update(page.evaluate(ADDRESSES))

    assert faults == []
    assert [each for each in met if not each.startswith((root, "data:", "blob:"))] == []
    log = tmp_path / "floortwin.log"
    wait_until(lambda: '"/twin/t/TOKEN/v2/providers/locations" 20' in log.read_text())
    assert TOKEN not in log.read_text()


def test_a_command_trusts_the_private_ca_that_it_is_told_of(root, tmp_path, monkeypatch):
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    with RemoteTwin(f"{root}?token={TOKEN}", 0) as twin, pytest.raises(InputError, match="SSL_CERT_FILE"):
        twin.get("assets")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "floortwin.crt"))
    with RemoteTwin(f"{root}?token={TOKEN}", 0) as twin:
        assert twin.get("assets") == b'{"assets":[]}'


def test_every_address_on_a_page_counts_from_its_base():
    """Write "./plan". The server's own routes are named by constants, and in the files left out here."""
    from_the_host = re.compile(r"""(?<!_PATH = )(?<!endsWith\()["'`]/([\w?]{2}|\?)|href="/|, "/"\)""")
    of_routes = {"navigation.py", "edition.py", "pulses.py", "ways_in.py"}
    sources = [*ROOT.glob("layouts/**/*.py"), *ROOT.glob("assets/**/*.js")]
    ours = [each for each in sources if each.name not in of_routes and each.parent.name != "vendor"]
    lines = [line for each in ours for line in each.read_text(encoding="utf-8").splitlines()]
    assert list(filter(from_the_host.search, lines)) == []
