import io

import pytest
import shapely
from PIL import Image, ImageDraw, ImageFont

from twin.errors import InputError
from twin.plan import pdf
from twin.plan.model import Role
from twin.plan.options import PlanOptions
from twin.plan.placing import joined, moved_further
from twin.plan.pointing import axes_through, turn_between
from twin.plan.read import open_source, read_plan

PAGE_PT = (400, 240)
TWO_ROOMS = "4 w 40 20 300 200 re S 190 20 m 190 100 l S 190 130 m 190 220 l S"
"""At 0.05 m a point: 15 × 10 m between the walls' centres, with a doorway from y = 5 to 6.5."""
ACROSS = "111,333,944,333,15"


def vector_pdf(*pages, size=PAGE_PT):
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        box = f"/MediaBox[0 0 {size[0]} {size[1]}]"
        objects.append(f"<</Type/Page/Parent 2 0 R{box}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(page)}>>stream\n{page}\nendstream")
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    return (
        f"{text}{table}trailer<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF".encode()
    )


def architects_picture(hollow_walls):
    """At 0.02 m a pixel: two rooms joined by a door, with names, a machine, pallets and a dimension."""
    image = Image.new("RGB", (1000, 600), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(24)
    walls = (
        shapely.box(100, 100, 900, 500) - shapely.box(114, 114, 493, 486) - shapely.box(507, 114, 886, 486)
    )
    [walls] = shapely.get_parts(walls - shapely.box(480, 300, 520, 350))
    for ring, inside in ((walls.exterior, "black"), *((hole, "white") for hole in walls.interiors)):
        pen.polygon(ring.coords, "white" if hollow_walls else inside, "black")
    pen.arc((457, 250, 557, 350), 0, 90, "black")
    pen.line((507, 300, 557, 300), "black")
    for words, place in (("ASSEMBLY 12", (200, 290)), ("Stores", (640, 310)), ("16.00", (470, 20))):
        pen.text(place, words, "black", font)
    pen.line((100, 55, 900, 55), "black")
    for box in ((200, 160, 350, 240), (700, 400, 740, 450), (746, 400, 786, 450)):
        pen.rectangle(box, outline="black")
    return image


@pytest.mark.parametrize("name", ["filled.png", "hollow.png", "filled.jpg", "scanned.pdf"])
def test_lettering_swings_and_dimensions_in_a_picture_block_nothing(name, tmp_path, can_drive):
    architects_picture(name == "hollow.png").save(tmp_path / name, resolution=200)
    plan = read_plan(tmp_path / name, PlanOptions(metres_per_pixel=0.02))
    assert (plan.width_m, plan.height_m) == pytest.approx((16, 8), abs=0.15)
    assert can_drive(plan, (5, 5.9), (13.4, 5.5)), "from the name of one room to that of the other"
    assert shapely.contains_xy(plan.shapes(Role.EQUIPMENT), [5.5, 14.4, 15.3], [8, 3.5, 3.5]).all()
    assert plan.shapes(Role.WALL).contains(shapely.Point(10, 8))


def test_a_chosen_page_of_a_vector_pdf_is_scaled_by_two_points(tmp_path, can_drive):
    (tmp_path / "set.pdf").write_bytes(vector_pdf("", TWO_ROOMS))
    plan = read_plan(tmp_path / "set.pdf", PlanOptions(page=2, distance=ACROSS))
    assert (plan.width_m, plan.height_m) == pytest.approx((15.2, 10.2), abs=0.1)
    assert can_drive(plan, (5, 3), (14, 9))


def test_a_chosen_page_of_a_tiff_is_read(tmp_path):
    blank = Image.new("RGB", (9, 9), "white")
    blank.save(tmp_path / "set.tif", save_all=True, append_images=[architects_picture(False)])
    assert read_plan(tmp_path / "set.tif", PlanOptions(page=2, metres_per_pixel=0.02)).width_m > 15


@pytest.mark.parametrize(
    ("content", "page", "cause"),
    [
        (vector_pdf("", TWO_ROOMS), 3, "no page 3: it has 2"),
        (vector_pdf(""), 1, "blank"),
        (b"%PDF-1.4 and no more", 1, "damaged"),
        (vector_pdf(TWO_ROOMS) + bytes(2**20), 1, "may have 1 MiB"),
    ],
    ids=["page", "blank", "damaged", "large"],
)
def test_a_bad_pdf_is_refused_with_its_cause(content, page, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PDF_BYTES", 2**20)
    (tmp_path / "set.pdf").write_bytes(content)
    with pytest.raises(InputError, match=rf"set\.pdf: .*{cause}"):
        read_plan(tmp_path / "set.pdf", PlanOptions(page=page, distance=ACROSS))


def test_a_huge_page_is_rendered_within_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "MOST_PIXELS", 10_000)
    (tmp_path / "huge.pdf").write_bytes(vector_pdf(TWO_ROOMS, size=(14_400, 14_400)))
    assert max(pdf.render_page(tmp_path / "huge.pdf", 1)[0].size) <= 101


def test_each_drawing_in_a_frame_is_found_and_its_crop_reads_alone(drafter):
    drafter.two_rooms()
    drafter.box(30, 0, 42, 8)
    drafter.box(33, 3, 35, 5, "Machines")
    drafter.box(-5, -12, 50, 20, "Frame")
    drafter.box(35, -12, 50, -7, "Frame")
    drafter.read()
    crops = open_source(drafter.path, 1, confined=True).sheet().drawings
    plans = [drafter.read(crop=crop, roles={"Machines": "drawing"}) for crop in crops]
    assert sorted(plan.bounds for plan in plans) == [(0, 0, 20, 10), (30, 0, 42, 8)]
    assert drafter.read(crop=(10.15, 11, -1, -1)).width_m == pytest.approx(10.1, abs=0.06)
    with pytest.raises(InputError, match="nothing is drawn inside the crop"):
        drafter.read(crop=(100, 100, 101, 101))


def test_a_plain_hall_with_machines_is_one_drawing(drafter):
    drafter.box(0, 0, 40, 20)
    for x in (5, 15, 25):
        drafter.box(x, 5, x + 4, 9, "Machines")
    drafter.read()
    assert open_source(drafter.path, 1, confined=True).sheet().drawings == ()


@pytest.mark.parametrize("axes", [{}, {"x_axis": "down", "y_axis": "right", "origin_px": (30, 40)}])
def test_a_crop_of_a_picture_moves_nothing(axes, tmp_path):
    sheet = Image.new("RGB", (600, 300), "white")
    for box in ((20, 30, 250, 200), (330, 60, 560, 280)):
        ImageDraw.Draw(sheet).rectangle(box, outline="black", width=3)
    sheet.save(path := tmp_path / "sheet.png")
    whole, *parts = (
        read_plan(path, PlanOptions(metres_per_pixel=0.1, crop=crop, **axes))
        for crop in (None, *open_source(path, 1, confined=True).sheet().drawings)
    )
    assert len(parts) == 2
    assert joined(parts).obstacles.bounds == pytest.approx(whole.obstacles.bounds)


def test_pictures_turn_and_join_with_their_walls(tmp_path):
    image = Image.new("RGB", (200, 100), "white")
    ImageDraw.Draw(image).rectangle((0, 0, 199, 99), outline="black", width=2)
    ImageDraw.Draw(image).rectangle((140, 20, 160, 40), fill="orange")
    image.save(path := tmp_path / "plan.png")
    places = [{}, {"turn_deg": 30, "shift_m": (40, 5)}]
    plan = joined([read_plan(path, PlanOptions(metres_per_pixel=0.1, **place)) for place in places])
    left, _, right, top = plan.backdrop.bounds
    shown = Image.open(io.BytesIO(plan.backdrop.png))
    px_per_m = shown.width / (right - left)
    tables = shapely.get_coordinates(shapely.centroid(shapely.get_parts(plan.shapes(Role.EQUIPMENT))))
    assert tables[1] == pytest.approx((49.55, 18.55), abs=0.05)
    for x, y in tables:
        assert shown.getpixel((int((x - left) * px_per_m), int((top - y) * px_per_m))) == (255, 165, 0, 255)


def test_two_pairs_of_points_bring_a_placed_drawing_where_they_say(drafter):
    drafter.two_rooms()
    before = PlanOptions(turn_deg=90, shift_m=(5, 5))
    move = moved_further(before, (5, 25), (100, 50), turn_between((5, 25), (5, 5), (100, 50), (130, 50)))
    assert drafter.read(**dict(move)).bounds == pytest.approx((100, 40, 120, 50))


@pytest.mark.parametrize(
    ("along_x", "along_y", "axes"),
    [
        (None, None, ("right", "up")),
        ((12, 90), None, ("down", "right")),
        (None, (12, 90), ("left", "down")),
        ((90, 5), (12, 90), ("right", "down")),
    ],
)
def test_axes_follow_the_nearest_edge(along_x, along_y, axes):
    options = axes_through((10, 10), along_x, along_y)
    assert (options.x_axis, options.y_axis) == axes
