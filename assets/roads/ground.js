// Scenery, junctions and lanes, on a canvas of their own that is painted again only when the view changes.
import { fill, freshPen, stroke, trace } from "../paint.js";
import { theme } from "../theme.js";
import { writeNames } from "./names.js";
import { along, face, shifted, sideOf, sizePx, traceAll, widened, within } from "./shapes.js";

const SETTLED_MS = 120;
const KEPT_FOR_COSTS = 25;
const FROM_PX_PER_M = { asphalt: 0.25, kerbs: 0.7, markings: 1.1, arrows: 3 };
const NARROWEST_PX = { road: 1.4, footway: 0.5, rail: 0.6, water: 1 };
const LINES_A_PATH = 64; // one path of thousands of lines is far slower to fill than many short ones
const AREA_COLOURS = { green: "green", yard: "yard", water: "water", building: "equipment" };
const RAIL_GAUGE_M = 1.5;
const ARROW = new Path2D("M-1.5 -.1H.4V-.45L1.5 0 .4 .45V.1H-1.5Z");
const ARROW_BEFORE_END_M = 12;
const ZEBRA_M = 2.6;

/** In the middle of a pan or zoom it moves the picture that is there, the longer the more that cost to paint. */
export function keepGround(canvas, view, network) {
  const [{ painted }, nowMs, place] = [canvas, performance.now(), String(view.bounds)];
  if (canvas.seen?.place !== place) canvas.seen = { place, sinceMs: nowMs };
  const look = `${theme.name} ${view.width} ${view.height} ${devicePixelRatio}`;
  const alike = painted?.network === network && painted.look === look;
  const moved = alike && painted.place !== place;
  clearTimeout(canvas.repaint);
  if (!alike || (moved && nowMs >= Math.min(painted.untilMs, canvas.seen.sinceMs + SETTLED_MS))) {
    const pen = freshPen(canvas, view);
    if (network) paintGround(pen, view, network);
    canvas.painted = { network, look, place, view, untilMs: nowMs + KEPT_FOR_COSTS * (performance.now() - nowMs) };
  } else if (moved) canvas.repaint = setTimeout(() => dispatchEvent(new Event("redraw")), SETTLED_MS);
  const { bounds, pxPerM } = canvas.painted.view;
  const transform = `translate(${view.x(bounds[0])}px, ${view.y(bounds[3])}px) scale(${view.pxPerM / pxPerM})`;
  if (canvas.style.transform !== transform) canvas.style.transform = transform;
}

function paintGround(pen, view, network) {
  const seen = (shapes) => within(widened(view.bounds, 10), shapes);
  const visible = (shapes) => seen(shapes).filter((shape) => sizePx(view, shape) >= 2);
  const [areas, junctions] = [visible(network.areas), visible(network.junctions)];
  const lanes = seen(network.lanes).filter((lane) => lane.points.length > 1 && (lane.road || sizePx(view, lane) >= 2));
  const byUse = Object.groupBy(lanes, (lane) => lane.use);
  const { road = [], footway = [], corner = [], crossing = [], rail = [], water = [] } = byUse;
  const between = (lane) => lane.road;
  const kerbed = view.pxPerM >= FROM_PX_PER_M.kerbs;

  paintAreas(pen, view, areas);
  pen.lineCap = "butt";
  strokeLines(pen, view, water, theme["equipment-edge"], NARROWEST_PX.water, [2 * view.unit, 5 * view.unit]);
  if (kerbed) {
    strokeLanes(pen, view, road.filter(between), theme.kerb, 2);
    strokeLines(pen, view, junctions, theme.kerb, 2);
  }
  const surface = view.pxPerM >= FROM_PX_PER_M.asphalt ? theme.asphalt : theme.kerb;
  fillAll(pen, view, junctions, surface);
  strokeLanes(pen, view, footway, theme.footway);
  if (kerbed) fillAll(pen, view, corner, theme.footway, 2.5);
  // A little wider than they are, so that no seam shows between two lanes.
  strokeLanes(pen, view, road, surface, 0.5);
  paintRails(pen, view, rail);
  if (view.pxPerM >= FROM_PX_PER_M.markings) {
    paintMarkings(pen, view, road.filter(between));
    const stripePx = Math.max(1.5, 0.55 * view.pxPerM);
    strokeLines(pen, view, crossing, theme.marking, ZEBRA_M * view.pxPerM, [stripePx, stripePx]);
  }
  pen.lineCap = "round";
  writeNames(pen, view, areas, road);
}

function paintAreas(pen, view, areas) {
  const byKind = Object.groupBy(areas, (area) => area.kind);
  for (const [kind, colour] of Object.entries(AREA_COLOURS)) {
    for (const area of byKind[kind] ?? []) {
      trace(pen, view, area.points);
      pen.closePath();
      fill(pen, theme[colour]);
      if (kind === "building" && sizePx(view, area) > 12) stroke(pen, theme["equipment-edge"], 1, 0.7);
    }
  }
}

function fillAll(pen, view, outlines, colour, widerPx = 0) {
  for (const { points } of outlines) {
    trace(pen, view, points);
    pen.closePath();
    fill(pen, colour);
    if (widerPx) stroke(pen, colour, widerPx);
  }
}

function strokeLines(pen, view, lines, colour, widthPx, dash = []) {
  for (let first = 0; first < lines.length; first += LINES_A_PATH) {
    traceAll(pen, view, lines.slice(first, first + LINES_A_PATH));
    stroke(pen, colour, widthPx, 1, dash);
  }
}

function strokeLanes(pen, view, lanes, colour, widerPx = 0) {
  const widthPx = (lane) => Math.max(NARROWEST_PX[lane.use], lane.widthM * view.pxPerM + widerPx);
  for (const [width, alike] of Map.groupBy(lanes, widthPx)) strokeLines(pen, view, alike, colour, width);
}

function paintRails(pen, view, rails) {
  const apart = RAIL_GAUGE_M * view.pxPerM >= 3;
  const sides = apart ? [-0.5, 0.5] : [0];
  const lines = rails.flatMap(({ points }) => sides.map((side) => ({ points: shifted(points, side * RAIL_GAUGE_M) })));
  strokeLines(pen, view, lines, theme["equipment-edge"], apart ? 1 : NARROWEST_PX.rail);
}

/** Dashes between the lanes of one road, a solid line along its inner edge, and an arrow on each lane. */
function paintMarkings(pen, view, lanes) {
  const widthPx = Math.max(0.8, 0.15 * view.pxPerM);
  const edge = (lane, side) => ({ points: shifted(lane.points, (side * lane.widthM) / 2) });
  const shared = lanes.filter(({ neighbour }) => neighbour?.use === "road");
  const dashed = shared.map((lane) => edge(lane, sideOf(lane, lane.neighbour)));
  strokeLines(pen, view, dashed, theme.marking, widthPx, [3 * view.pxPerM, 4.5 * view.pxPerM]);

  const innermost = lanes.filter(({ neighbour }) => !neighbour);
  const inward = shared.length ? sideOf(shared[0], shared[0].neighbour) : 1;
  strokeLines(pen, view, innermost.map((lane) => edge(lane, inward)), theme.marking, widthPx);

  if (view.pxPerM < FROM_PX_PER_M.arrows) return;
  pen.save();
  pen.fillStyle = theme.marking;
  for (const lane of lanes.filter(({ lengthM }) => lengthM > 2 * ARROW_BEFORE_END_M)) {
    const { x, y, heading } = along(lane.points, lane.lengthM - ARROW_BEFORE_END_M);
    face(pen, view, x, y, heading, 1.3 * view.pxPerM);
    pen.fill(ARROW);
  }
  pen.restore();
}
