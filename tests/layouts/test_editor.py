from playwright.sync_api import expect

from benchmarks.running import pixel_of


def test_a_floor_is_drawn_from_nothing_by_mouse_finger_and_keys(start, visit, tmp_path):
    twin = start("serve", tmp_path / "empty.floortwin")
    page = visit(twin, "/editor", has_touch=True)
    points = page.locator("#editor-points")

    def said(words):
        expect(page.locator("#editor-said")).to_contain_text(words)
        expect(page.locator("#editor-side")).to_have_attribute("aria-busy", "false")

    def choose(tool):
        page.click(f"[data-tool={tool}]")
        expect(page.locator(f"[data-tool={tool}]")).to_have_attribute("aria-pressed", "true")

    expect(page.locator("#editor-concerns")).to_contain_text("This floor has no plan")
    expect(page.locator("#editor-side")).to_have_attribute("aria-busy", "false")
    page.click("#editor-start")
    expect(page.locator("#editor-concerns")).to_be_empty()  # which moves the tools
    pixel_of(page, 0, 0)
    # The plan takes no pointer until its scene is loaded.
    page.evaluate("import('/assets/editor/scene.js').then(() => new Promise(requestAnimationFrame))")
    page.select_option("#editor-snap", "0.5")

    choose("charger")
    points.fill("25,5; 10")
    page.click("#editor-apply")
    said("Added Charger 1.")

    choose("wall")
    page.mouse.move(*pixel_of(page, 20.1, 0.1))
    page.mouse.down()
    page.mouse.move(*pixel_of(page, 19.9, 19.9), steps=2)
    page.mouse.up()
    said("Added Wall 1. Charger 1 is walled in")
    expect(page.locator("#editor-concerns")).to_contain_text("Charger 1 is walled in")

    choose("doorway")
    page.touchscreen.tap(*pixel_of(page, 20, 5))
    said("Added Doorway 1.")
    expect(page.locator("#editor-concerns")).to_be_empty()

    choose("area")
    page.mouse.click(*pixel_of(page, 14.1, 9.4))
    page.mouse.click(*pixel_of(page, 2.1, 1.4))
    page.keyboard.press("Enter")
    said("Added Area 1.")
    assert twin.get("editor/things")["things"][2]["outline"] == [[14, 9.5], [2, 9.5], [2, 1.5], [14, 1.5]]

    choose("select")
    page.mouse.click(*pixel_of(page, 20, 15))
    expect(points).to_have_value("20, 0\n20, 20")
    page.keyboard.press("Shift+ArrowLeft")
    expect(points).to_have_value("15, 0\n15, 20")
    page.keyboard.press("Control+z")
    said("Undid: moved Wall 1.")
    expect(points).to_have_value("20, 0\n20, 20")

    wall = twin.get("editor/things")["things"][0]
    twin.call("POST", "editor/steps", json={"was": wall, "now": wall | {"name": "<b>Theirs</b>"}})
    expect(page.locator("#editor-name")).to_have_value("<b>Theirs</b>")
    page.click("#editor-redo")
    said("Someone has changed or removed Wall 1")
    assert twin.get("editor/things")["things"][0]["points"] == [[20, 0], [20, 20]]
