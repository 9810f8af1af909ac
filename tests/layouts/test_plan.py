import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from benchmarks.running import pixel_of


def test_a_picture_of_two_floors_is_scaled_and_cropped_by_clicks(start, visit, choose_file, tmp_path):
    sheet = Image.new("L", (600, 300), "white")
    for box in ((20, 30, 219, 129), (330, 60, 479, 279)):
        ImageDraw.Draw(sheet).rectangle(box, outline="black", width=3)
    sheet.save(tmp_path / "floors.png")
    twin = start("serve", "site")
    page = visit(twin, "/plan")
    workspace, details = page.locator("#plan-page"), page.locator("#plan-details")

    def click_pixels(*places):
        expect(workspace).to_have_attribute("data-view", "sheet")
        for field, column, row in places:
            expect(page.locator(field)).to_be_visible()
            page.mouse.click(*pixel_of(page, column, -row))
            expect(page.locator(field)).not_to_have_value("")

    expect(workspace).to_have_attribute("data-view", "none")
    choose_file(page, tmp_path / "floors.png")
    expect(page.locator(".imagelayer image")).to_have_count(1)
    click_pixels(("#plan-scale-a", 20, 30), ("#plan-scale-b", 520, 30))
    page.fill("#plan-distance", "50,0 m")
    page.click("#plan-set-scale")
    expect(workspace).to_have_attribute("data-view", "floor")
    expect(details).to_contain_text("Reach")

    page.click("#plan-tool >> text=Crop")
    page.fill("#plan-crop-floor", "1")
    page.get_by_label("Use drawing 2").click()
    expect(page.locator("#plan-choice strong")).to_have_count(2)
    upstairs = twin.get("drawings")["drawings"][0]
    assert upstairs["floor"] == 1
    assert (upstairs["plan"]["width_m"], upstairs["plan"]["height_m"]) == pytest.approx((15, 22), abs=0.1)
