// The names of places and streets, each where it hides neither a road nor another name.
import { labeller } from "../paint.js";
import { along, distanceTo, encloses, shifted, sideOf, sizePx, widened, within } from "./shapes.js";

const MOST = { areas: 60, streets: 400 };
const MIDDLE_FIRST = [0.5, 0.3, 0.7, 0.1, 0.9];
const CLEAR_PX = 9;

export function writeNames(pen, view, areas, lanes) {
  const write = labeller(pen, view, []);
  const largest = (shapes, most) => shapes.toSorted((a, b) => sizePx(view, b) - sizePx(view, a)).slice(0, most);
  for (const area of largest(areas.filter(({ label }) => label), MOST.areas)) {
    const widestPx = 0.95 * sizePx(view, area);
    const style = { strong: area.kind === "building", widestPx, wraps: true };
    for (const { x, y } of clearPlaces(view, area, areas, lanes)) {
      if (write(area.label, view.x(x), view.y(y), style)) break;
    }
  }

  const written = new Set();
  const outermost = new Map(lanes.filter(({ name, road }) => name && road).map((lane) => [lane.road, lane]).reverse());
  for (const lane of largest([...outermost.values()], MOST.streets)) {
    if (!written.has(lane.name) && writeBeside(write, view, lane)) written.add(lane.name);
  }
}

/** Inside the area, but on no road and in no smaller area. */
function* clearPlaces(view, area, areas, lanes) {
  const [left, bottom, right, top] = area.bounds;
  const clearM = (CLEAR_PX * view.unit) / view.pxPerM;
  const smaller = within(area.bounds, areas).filter((other) => sizePx(view, other) < sizePx(view, area));
  const near = within(widened(area.bounds, clearM), lanes);
  for (const across of MIDDLE_FIRST) {
    for (const down of MIDDLE_FIRST) {
      const place = { x: left + across * (right - left), y: top - down * (top - bottom) };
      const around = widened([place.x, place.y, place.x, place.y], clearM);
      if (!encloses(area, place) || within(around, smaller).some((other) => encloses(other, place))) continue;
      if (within(around, near).every(({ points }) => distanceTo(points, place) > clearM)) yield place;
    }
  }
}

function writeBeside(write, view, lane) {
  const outward = lane.neighbour ? -sideOf(lane, lane.neighbour) : -1;
  const beside = shifted(lane.points, outward * (lane.widthM / 2 + (12 * view.unit) / view.pxPerM));
  return MIDDLE_FIRST.some((share) => {
    const { x, y, heading } = along(beside, share * lane.lengthM);
    const style = { halo: true, angle: -Math.atan(Math.tan(heading)), widestPx: 1.1 * lane.lengthM * view.pxPerM };
    return write(lane.name, view.x(x), view.y(y), style);
  });
}
