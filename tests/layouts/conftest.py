import pytest
from playwright.sync_api import expect

expect.set_options(timeout=60_000)


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards checks that it raised no error and asked no other host."""
    pages, faults = [], []

    def open_page(twin, path="/", **options):
        page = twin.signed_in(browser, **options)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda asked: asked.url.startswith((twin.url, "data:", "blob:")) or faults.append(asked.url),
        )
        page.goto(twin.url + path)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def choose_file():
    def choose(page, path):
        with page.expect_file_chooser() as chooser:
            page.click(".drop")
        chooser.value.set_files(path)

    return choose
