from playwright.sync_api import expect

PASTE = """(cell, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    cell.dispatchEvent(new ClipboardEvent('paste', {clipboardData, cancelable: true}));
}"""


def test_a_shop_is_typed_in_mended_merged_and_undone(start, visit):
    twin = start("serve", "site")
    page = visit(twin, "/production/tables")
    said = page.locator("#tables-said")

    def cell(label):
        return page.get_by_label(label, exact=True)

    def open_table(kind):
        page.click(f"#tables-tabs [value={kind}]")
        expect(page.locator("#tables-grid table")).to_have_attribute("aria-label", kind)

    cell("Machine, row 1").fill("<b>Saw</b>")
    page.keyboard.press("Enter")
    expect(cell("Machine, row 2")).to_be_focused()
    page.keyboard.type("Mill")
    open_table("products")
    cell("Product, row 1").fill("Pin")
    open_table("routings")
    cell("Product, row 1").evaluate(PASTE, "Pin\tCut\t\t<b>Saw</b>\t90 s\r\nPin\tTurn\t\tMil\t12,5\r\n")
    open_table("orders")
    page.click("#tables-save")
    expect(said).to_contain_text("Routings, row 2: 'Mil'")
    expect(page.locator(".refused [aria-invalid]")).to_be_focused()
    assert twin.get("shop")["machines"] == []

    page.keyboard.type("Mill")
    page.keyboard.press("Control+s")
    expect(said).to_have_text("Saved.")
    assert [step["ways"][0]["cycle_s"] for step in twin.get("shop")["products"][0]["steps"]] == [90, 750]

    open_table("machines")
    cell("Buffer (lots), row 2").fill("3")
    was = twin.get("shop/rows")["rows"]["machines"][1]
    theirs = {"table": "machines", "was": was, "now": ["Mill", "1", "2", *was[3:]]}
    assert twin.call("PATCH", "shop/rows", json={"edits": [theirs]}).ok
    page.click("#tables-save")
    expect(said).to_contain_text("Machines, row 2: someone else has meanwhile set x (m) to '1'")
    page.click("#tables-save")
    expect(said).to_have_text("Saved.")
    mill = twin.get("shop")["machines"][1]
    assert (mill["position"], mill["buffer"]) == ([1, 2], 3)

    expect(page.locator("#tables-versions li")).to_have_count(3)
    page.get_by_role("button", name="Undo").click()
    expect(cell("Buffer (lots), row 2")).to_have_value("")
    expect(cell("x (m), row 2")).to_have_value("1")
