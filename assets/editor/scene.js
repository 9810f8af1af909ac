// What the editor paints over the plan: its things, the selection with its lengths, and what is being drawn.
import { moveSprites } from "../motion.js";
import { circle, fill, paintSprite, stroke, trace } from "../paint.js";
import { paintMarker } from "../markers.js";
import { paintStation, paintZone } from "../places.js";
import { theme } from "../theme.js";
import { distance, edgesOf } from "./geometry.js";
import { cancel, move, pick, press, release, sketchOf } from "./pointer.js";
import { cornersOf, editor } from "./state.js";

const MOST_NAMED = 80;
const SHORTEST_MEASURED_PX = 24;

const middleOf = (corners) => [0, 1].map((axis) => corners.reduce((sum, each) => sum + each[axis], 0) / corners.length);
const thicknessPx = (view, thing) => Math.max(2.5 * view.unit, thing.thickness_m * view.pxPerM);

function strip(pen, view, thing, colour, cap, morePx = 0, alpha = 1) {
  trace(pen, view, thing.points);
  Object.assign(pen, { lineCap: cap, lineJoin: "miter", miterLimit: 2 });
  stroke(pen, colour, thicknessPx(view, thing) + morePx, alpha);
  Object.assign(pen, { lineCap: "round", lineJoin: "round" });
}

function block(pen, view, { outline }) {
  trace(pen, view, outline);
  pen.closePath();
  fill(pen, theme.equipment);
  stroke(pen, theme.muted, 1.5 * view.unit);
}

function opening(pen, view, thing, dash) {
  trace(pen, view, thing.points);
  stroke(pen, theme.muted, 1.5 * view.unit, 1, dash.map((length) => length * view.unit));
}

const zone = (pen, view, thing) => void paintZone(pen, view, thing);
const station = (pen, view, { kind, points }) => paintStation(pen, view, kind, points[0]).size;
const marker = (pen, view, style, { points }) => points.length && paintMarker(pen, view, style, ...points[0]).size;

/** Bottom to top. One that has a symbol returns its size. */
const PAINTERS = {
  area: zone,
  slow: zone,
  "keep-out": zone,
  gap: (pen, view, thing) => opening(pen, view, thing, [1, 6]),
  obstacle: block,
  wall: (pen, view, thing) => strip(pen, view, thing, theme.ink, "square"),
  "drawing-wall": () => {},
  doorway(pen, view, thing) {
    strip(pen, view, thing, theme.ground, "butt", 2 * view.unit);
    opening(pen, view, thing, [5, 5]);
  },
  machine(pen, view, thing) {
    block(pen, view, thing);
    return marker(pen, view, "machine", thing);
  },
  stop: station,
  charger: station,
  parking: station,
  "access-point": (pen, view, thing) => marker(pen, view, "known", thing),
};

function paintThing(pen, view, thing) {
  const size = PAINTERS[thing.kind](pen, view, thing);
  if (thing.points.length > 1) return []; // a name on each wall would hide the rest
  const [x, y] = middleOf(thing.outline.length ? thing.outline : thing.points);
  const symbol = { text: thing.name, x: view.x(x), y: view.y(y), size: thing.outline.length ? 0 : size, quiet: true };
  return view.shows(x, y) ? [symbol] : [];
}

/** With a handle on each corner. Returns the lengths. */
function paintInHand(pen, view, thing) {
  if (thing.points.length > 1) strip(pen, view, thing, theme.accent, "butt", 2 * view.unit, 0.75);
  trace(pen, view, thing.outline);
  pen.closePath();
  fill(pen, theme.accent, 0.1);
  stroke(pen, theme.accent, 2 * view.unit);
  const corners = cornersOf(thing);
  for (const [index, [x, y]] of corners.entries()) {
    const ringsSymbol = index === 0 && thing.points.length === 1 && thing.kind;
    circle(pen, view.x(x), view.y(y), (ringsSymbol ? 15 : 5) * view.unit);
    if (!ringsSymbol) fill(pen, theme.surface);
    stroke(pen, theme.accent, 2 * view.unit);
  }
  return edgesOf(thing).flatMap((edge) => {
    const [lengthM, [x, y]] = [distance(...edge), middleOf(edge)];
    const symbol = { text: `${lengthM.toFixed(2)} m`, x: view.x(x), y: view.y(y), size: 4 * view.unit };
    return lengthM * view.pxPerM >= SHORTEST_MEASURED_PX ? [symbol] : [];
  });
}

function paintDraft(pen, view) {
  const { draft, aim } = editor;
  if (editor.tool === "select" || !(draft.length || aim)) return [];
  const isSpot = editor.kinds[editor.tool].gesture === "spot";
  const corners = [...(isSpot ? [] : draft), ...(aim ? [aim] : [])];
  const lengths = paintInHand(pen, view, { ...sketchOf(corners), thickness_m: 0 });
  const where = aim && { text: aim.map((m) => m.toFixed(2)).join(", "), x: view.x(aim[0]), y: view.y(aim[1]) };
  return [...lengths, ...(aim ? [{ ...where, size: 8 * view.unit, quiet: true }] : [])];
}

function paint(pen, view, plot, nowMs) {
  const byKind = Object.groupBy(editor.entries.map(({ shown }) => shown), ({ kind }) => kind);
  const things = Object.keys(PAINTERS).flatMap((kind) => byKind[kind] ?? []);
  const names = things.filter((thing) => cornersOf(thing).length).flatMap((thing) => paintThing(pen, view, thing));
  const robots = moveSprites(editor.floor, nowMs, false).filter(({ kind }) => kind === "robot");
  for (const robot of robots) paintSprite(pen, view, robot);
  const lengths = editor.selected ? paintInHand(pen, view, editor.selected.shown) : [];
  // A machine and its station share a name and a place.
  const distinct = new Map(names.reverse().map((symbol) => [`${symbol.text} ${symbol.x}`, symbol]));
  return [...lengths, ...paintDraft(pen, view), ...(distinct.size > MOST_NAMED ? [] : distinct.values())];
}

export default { paint, press, move, release, cancel, pick };
