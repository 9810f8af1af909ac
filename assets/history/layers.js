// The whole period under the replay: a spaghetti diagram or a heat map. It is painted once, and then copied.
import { freshPen, stroke } from "../paint.js";
import { theme } from "../theme.js";
import { fetchHeat, fetchTracks, tellProblem } from "./fetching.js";

const SETTLE_MS = 150;
const SEGMENTS_A_STROKE = 40; // a stroke does not darken where it crosses itself, and a long one is slow
const SHADES = [0.1, 0.24, 0.4, 0.58, 0.8];
const ROUND_S = [0.1, 0.3, 1, 3, 10, 30, 60, 180, 600, 1800, 3600, 10800, 36000, 108000, 360000, 1080000];

/** `content` is null until it has come. */
export const layer = { name: "paths", content: null, bounds: null };

const canvas = document.createElement("canvas");
let painted = null;
let settling = null;
let asked = 0;

export async function showLayer(name, shown) {
  const turn = ++asked;
  Object.assign(layer, { name, content: null });
  [painted, canvas.width] = [null, 0];
  if (!shown) return (layer.bounds = null);
  const period = [shown.filter, shown.sinceS, shown.untilS];
  const fetching = { paths: () => fetchTracks("paths", ...period), heat: () => fetchHeat(...period).then(shaded) };
  const content = await fetching[name]?.().catch(tellProblem);
  if (turn !== asked || !content) return;
  Object.assign(layer, { content, bounds: extentOf(content) ?? layer.bounds });
  dispatchEvent(new Event("redraw"));
}

/** Each shade starts at about three times the one before. The darkest holds a few of the squares. */
function shaded(heat) {
  const busyS = Float64Array.from(heat.spent_s).sort()[Math.floor(0.97 * heat.spent_s.length)] ?? 0;
  const top = Math.max(ROUND_S.findLastIndex((seconds) => seconds <= busyS), SHADES.length - 2);
  const shades = SHADES.map((alpha, index) => ({ alpha, fromS: index && ROUND_S[top - SHADES.length + 1 + index] }));
  return { ...heat, shades };
}

function extentOf({ x, y, origin = [0, 0] }) {
  if (!x.length) return null;
  const end = (pick, marginM) => [x, y].map((axis, index) => Math.round(axis.reduce((a, b) => pick(a, b)) + origin[index] + marginM));
  return [...end(Math.min, -2), ...end(Math.max, 2)];
}

/** While the view moves, the last picture is stretched to it. */
export function paintLayer(pen, view) {
  if (!layer.content) return;
  const key = `${view.bounds} ${view.width} ${theme.name}`;
  if (!painted) {
    (layer.name === "heat" ? paintHeat : paintPaths)(freshPen(canvas, view), view, layer.content);
    painted = { wanted: key, bounds: view.bounds };
  } else if (key !== painted.wanted) {
    painted.wanted = key;
    clearTimeout(settling);
    settling = setTimeout(repaint, SETTLE_MS);
  }
  const [left, bottom, right, top] = painted.bounds;
  pen.globalAlpha = 1;
  pen.drawImage(canvas, view.x(left), view.y(top), (right - left) * view.pxPerM, (top - bottom) * view.pxPerM);
}

function repaint() {
  painted = null;
  dispatchEvent(new Event("redraw"));
}

function paintPaths(pen, view, { assets, x, y, joined, origin }) {
  const alpha = Math.min(Math.max(25 / Math.sqrt(x.length), 0.12), 0.75);
  const width = x.length > 5000 ? 1 / view.dots : 1.5 * view.unit; // a hairline is many times quicker
  for (const { kind, first, end } of assets) {
    for (let from = first; from < end - 1; from += SEGMENTS_A_STROKE) {
      pen.beginPath();
      for (let row = from; row <= Math.min(from + SEGMENTS_A_STROKE, end - 1); row++) {
        pen[joined[row] ? "lineTo" : "moveTo"](view.x(x[row] + origin[0]), view.y(y[row] + origin[1]));
      }
      stroke(pen, theme[kind], width, alpha);
    }
  }
}

function paintHeat(pen, view, { cell_m: cellM, x, y, spent_s: spentS, shades }) {
  const whole = (px) => Math.round(px * view.dots) / view.dots; // or seams would show
  pen.fillStyle = theme.accent;
  spentS.forEach((seconds, cell) => {
    const [left, top] = [whole(view.x(x[cell])), whole(view.y(y[cell] + cellM))];
    const [right, bottom] = [whole(view.x(x[cell] + cellM)), whole(view.y(y[cell]))];
    pen.globalAlpha = shades.findLast(({ fromS }) => seconds >= fromS).alpha;
    pen.fillRect(left, top, Math.max(right - left, 1), Math.max(bottom - top, 1));
  });
}
