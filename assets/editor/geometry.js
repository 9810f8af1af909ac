// What lies under the pointer, and where a corner snaps to. Points are [x, y] in metres.
import { cornersOf, editor, part } from "./state.js";

export const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);
export const rectangle = ([x0, y0], [x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
export const gridM = () => Number(part("snap").value);

const toMillimetres = (point) => point.map((metres) => Math.round(metres * 1000) / 1000);
export const onGrid = (point, stepM) => toMillimetres(stepM ? point.map((m) => Math.round(m / stepM) * stepM) : point);
const pairs = (points) => points.slice(1).map((point, index) => [points[index], point]);
export const edgesOf = ({ points, outline }) => [...pairs(points), ...pairs([...outline, ...outline.slice(0, 1)])];

export function shifted({ points, outline }, [east, north]) {
  const shift = ([x, y]) => toMillimetres([x + east, y + north]);
  return { points: points.map(shift), outline: outline.map(shift) };
}

/** With one of `cornersOf(thing)` elsewhere. An upright rectangle stays one. */
export function reshaped({ points, outline }, corner, to) {
  if (corner < points.length) return { points: points.with(corner, to), outline };
  const from = outline[corner - points.length];
  const upright = ([start, end]) => start[0] === end[0] || start[1] === end[1];
  if (outline.length !== 4 || !edgesOf({ points: [], outline }).every(upright)) {
    return { points, outline: outline.with(corner - points.length, to) };
  }
  return { points, outline: outline.map((each) => each.map((m, axis) => (m === from[axis] ? to[axis] : m))) };
}

function nearestOn([[x0, y0], [x1, y1]], [x, y]) {
  const share = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
  const within = Math.min(1, Math.max(0, share));
  return [x0 + within * (x1 - x0), y0 + within * (y1 - y0)];
}

function encloses(outline, [x, y]) {
  const crosses = ([[x0, y0], [x1, y1]]) => y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
  return edgesOf({ points: [], outline }).filter(crosses).length % 2 === 1;
}

function extentOf(corners) {
  return Math.max(...corners.map((corner) => distance(corner, corners[0])));
}

/** Those that a point touches, the smallest first, so that a doorway comes before its wall. */
export function entriesAt(point, reachM) {
  const touches = ({ shown }) =>
    cornersOf(shown).some((corner) => distance(corner, point) <= reachM) ||
    edgesOf(shown).some((edge) => distance(nearestOn(edge, point), point) <= Math.max(reachM, shown.thickness_m / 2)) ||
    encloses(shown.outline, point);
  const size = ({ shown }) => extentOf(cornersOf(shown)) + (shown.kind === "machine" ? 1e-3 : 0);
  return editor.entries.filter(touches).sort((a, b) => size(a) - size(b));
}

/** The drawing's walls are read from the figure, which has them anyway. */
function wallEdgesNear([x, y], reachM) {
  const near = [];
  for (const trace of part("plan").querySelector(".js-plotly-plot")._fullData) {
    if (!trace.uid.startsWith("wall") || !trace.x) continue;
    for (let end = 1; end < trace.x.length; end++) {
      if (trace.x[end - 1] === null || trace.x[end] === null) continue; // a gap between two lines
      const edge = [[trace.x[end - 1], trace.y[end - 1]], [trace.x[end], trace.y[end]]];
      if (distance(nearestOn(edge, [x, y]), [x, y]) <= reachM) near.push(edge);
    }
  }
  return near;
}

function closest(items, awayM, reachM) {
  return items.filter((item) => awayM(item) <= reachM).sort((a, b) => awayM(a) - awayM(b))[0];
}

/** To a corner; else to the grid, in line with a neighbouring corner, and onto a wall. */
export function snapped(point, reachM, neighbours, moving) {
  if (!gridM()) return toMillimetres(point);
  const others = editor.entries.filter((entry) => entry !== moving && entry.shown.kind !== "gap");
  const drawn = others.flatMap(({ shown }) => edgesOf(shown));
  const toEdge = (edge) => distance(nearestOn(edge, point), point);
  const toCorner = (corner) => distance(corner, point);
  // A drawn wall is in the figure too, and its middle line goes before its faces.
  const onDrawn = [moving?.saved, ...others.map(({ shown }) => shown)].some(
    (thing) => thing?.kind === "wall" && edgesOf(thing).some((edge) => toEdge(edge) <= reachM + thing.thickness_m / 2),
  );
  const edges = [...drawn, ...(onDrawn ? [] : wallEdgesNear(point, reachM))];
  const corner = closest([...editor.draft, ...edges.flat()], toCorner, reachM);
  if (corner) return corner;
  const inLine = onGrid(point, gridM()).map(
    (metres, axis) => closest(neighbours, (each) => Math.abs(each[axis] - point[axis]), reachM)?.[axis] ?? metres,
  );
  const edge = closest(edges, toEdge, reachM);
  return edge ? toMillimetres(nearestOn(edge, inLine)) : inLine;
}
