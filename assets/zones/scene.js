// The live floor, with each zone's count over it. See layouts/zones/page.py.
import { fill, stroke, trace } from "../paint.js";
import { paintScene, scene } from "../scene.js";
import { theme } from "../theme.js";

const BADGE_PX = 15;
const NAMED_SHARE = 0.55; // of a zone's width

let zones = [];

const floor = () => document.getElementById("zones-floor")?.value;
const here = () => zones.filter((zone) => zone.floor === floor());
const colourOf = ({ alarmed }) => (alarmed ? theme.warning : theme.accent);

export function show(marks) {
  const [before, chosen] = [zones, marks].map((each) => each.find((zone) => zone.chosen));
  zones = marks;
  if (chosen && chosen.id !== before?.id) dispatchEvent(new CustomEvent("bring-into-view", { detail: chosen.middle }));
  dispatchEvent(new Event("redraw"));
}

function paintArea(pen, view, zone) {
  trace(pen, view, zone.outline);
  pen.closePath();
  fill(pen, colourOf(zone), zone.chosen || zone.alarmed ? 0.16 : 0.06);
  stroke(pen, colourOf(zone), (zone.chosen ? 3 : 1) * view.unit, zone.chosen ? 1 : 0.5);
}

/** With the zone's name if that fits, and else above it. Zoomed far out, it would hide its zone and the next. */
function paintCount(pen, view, zone) {
  const size = Math.min(BADGE_PX * view.unit, view.width / 32);
  const xs = zone.outline.map(([x]) => view.x(x));
  const roomPx = Math.max(...xs) - Math.min(...xs);
  if (roomPx < size && !zone.chosen && !zone.alarmed) return [];
  pen.font = `650 ${size}px ${theme.font}`;
  const [mark, count] = [zone.alarmed ? "▲ " : "", zone.count.toLocaleString()];
  const named = pen.measureText(`${mark}${zone.name}: ${count}`).width < NAMED_SHARE * roomPx;
  const text = named ? `${mark}${zone.name}: ${count}` : mark + count;
  const [x, y] = [view.x(zone.middle[0]), view.y(zone.middle[1]) - 2 * size];
  const half = Math.max(size, pen.measureText(text).width / 2 + 0.7 * size);
  pen.beginPath();
  pen.roundRect(x - half, y - size, 2 * half, 2 * size, size);
  fill(pen, zone.count || zone.alarmed ? colourOf(zone) : theme.muted);
  Object.assign(pen, { fillStyle: theme.surface, textAlign: "center", textBaseline: "middle" });
  pen.fillText(text, x, y + view.unit);
  return [-1, 0, 1].map((side) => ({ x: x + side * (half - size), y, size, naming: named && zone.name }));
}

function contains({ outline }, { x, y }) {
  const crossings = outline.filter(([x1, y1], corner) => {
    const [x2, y2] = outline.at(corner - 1);
    return y1 > y !== y2 > y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1);
  });
  return crossings.length % 2 === 1;
}

export default {
  paint(pen, view, plot, nowMs) {
    for (const zone of here()) paintArea(pen, view, zone);
    const symbols = paintScene(pen, view, floor(), nowMs);
    const counts = here().flatMap((zone) => paintCount(pen, view, zone));
    const named = new Set(counts.map(({ naming }) => naming));
    return [...counts, ...symbols.filter(({ text, size }) => size || !named.has(text))];
  },
  zonesOn: floor,
  gliding: () => scene.gliding,
  pick: (view, point) => ({ zones: here().filter((zone) => contains(zone, point)).map(({ id }) => id) }),
};
