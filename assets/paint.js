// Draws on the canvas. `view` turns metres into pixels: see stage.js.
import { theme } from "./theme.js";

const ROBOT_RADIUS_M = 0.3;
const LABEL_CELL_PX = 6;
const LONGEST_LABEL = 28;
const TURN = 2 * Math.PI;

/** The canvas's pen, with the canvas cleared and as large as the view. */
export function freshPen(canvas, view) {
  const [width, height] = [view.width, view.height].map((px) => Math.round(px * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, view.width, view.height);
  return Object.assign(pen, { lineCap: "round", lineJoin: "round" });
}

export function trace(pen, view, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(view.x(x), view.y(y));
}

export function stroke(pen, colour, width, alpha = 1, dash = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
  pen.setLineDash(dash);
  pen.stroke();
}

export function fill(pen, colour, alpha = 1) {
  Object.assign(pen, { fillStyle: colour, globalAlpha: alpha });
  pen.fill();
}

export function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, TURN);
}

/** `band` shows the floor that a robot takes up. "elsewhere" is a path that another system planned. */
const LINE_STYLES = {
  elsewhere: { colour: "muted", width: 2, dash: [2, 6] },
  horizon: { colour: "accent", width: 1.25, alpha: 0.65 },
  released: { colour: "accent", width: 3, band: true },
  proposed: { colour: "accent", width: 3, dash: [8, 8], band: true },
  intent: { colour: "robot", width: 3.5, dash: [0, 6] },
};

export function paintLine(pen, view, points, style) {
  const { colour, width, alpha = 1, dash = [], band } = LINE_STYLES[style];
  trace(pen, view, points);
  if (band) stroke(pen, theme[colour], Math.max(8 * view.unit, 2 * ROBOT_RADIUS_M * view.pxPerM), 0.12);
  stroke(pen, theme[colour], width * view.unit, alpha, dash.map((length) => length * view.unit));
}

export function paintMark(pen, view, [xM, yM], { refused = false, small = false } = {}) {
  const [x, y, size] = [view.x(xM), view.y(yM), (small ? 4 : 8) * view.unit];
  const colour = refused ? theme.warning : theme.accent;
  circle(pen, x, y, size);
  fill(pen, theme.surface);
  stroke(pen, colour, size * 0.31);
  if (!refused) {
    circle(pen, x, y, size * 0.42);
    return fill(pen, colour);
  }
  pen.beginPath();
  for (const side of [-0.4, 0.4]) {
    pen.moveTo(x - size * side, y - size * 0.4);
    pen.lineTo(x + size * side, y + size * 0.4);
  }
  stroke(pen, colour, 2 * view.unit);
}

export function paintSurroundings(pen, view, sprite) {
  const colour = theme[sprite.kind];
  if (sprite.radius && !sprite.stale) {
    circle(pen, view.x(sprite.x), view.y(sprite.y), sprite.radius * view.pxPerM);
    fill(pen, colour, 0.035);
    stroke(pen, colour, view.unit, 0.35, [view.unit, 4 * view.unit]);
  }
  const points = [...sprite.trail, sprite].map(({ x, y }) => [x, y]);
  // Three overlapping strokes, each shorter than the last, make the trail fade.
  for (const from of [0, 0.4, 0.75]) {
    trace(pen, view, points.slice(Math.floor(from * points.length)));
    stroke(pen, colour, 2.5 * view.unit, 0.16);
  }
}

export function spriteSize(view, { kind }) {
  if (kind !== "robot") return 8 * view.unit;
  // Far out, a fleet's symbols would cover the aisles and each other.
  const legible = Math.min(9 * view.unit, Math.max(5 * view.unit, 0.7 * view.pxPerM));
  return Math.max(legible, 0.85 * ROBOT_RADIUS_M * view.pxPerM);
}

export function paintSprite(pen, view, sprite) {
  const size = spriteSize(view, sprite);
  pen.save();
  pen.translate(view.x(sprite.x), view.y(sprite.y));
  pen.rotate(sprite.kind === "tag" ? TURN / 8 : -sprite.heading || 0);
  pen.beginPath();
  if (sprite.kind === "person") pen.arc(0, 0, size, 0, TURN);
  else if (sprite.kind === "tag") pen.rect(-0.8 * size, -0.8 * size, 1.6 * size, 1.6 * size);
  else pen.roundRect(-size, -size, 2 * size, 2 * size, 0.5 * size);
  stroke(pen, theme.surface, 4 * view.unit, sprite.stale ? 0.35 : 1);
  fill(pen, theme[sprite.kind], sprite.stale ? 0.35 : 1);
  if (sprite.kind === "robot" && !Number.isNaN(sprite.heading)) {
    pen.beginPath();
    for (const [x, y] of [[-0.2, -0.45], [0.3, 0], [-0.2, 0.45]]) pen.lineTo(x * size, y * size);
    stroke(pen, theme.surface, 0.22 * size);
  }
  pen.restore();
}

/** Too many to tell apart: a plain dot each. On whole pixels it needs no smoothing, and is far quicker to draw. */
export function paintCrowd(pen, view, sprites) {
  const dots = devicePixelRatio;
  const whole = (px) => Math.round(px * dots) / dots;
  const side = whole(5 * view.unit);
  for (const [kind, stale] of [["tag", true], ["person", true], ["tag", false], ["person", false]]) {
    Object.assign(pen, { fillStyle: theme[kind], globalAlpha: stale ? 0.3 : 0.9 });
    for (const sprite of sprites) {
      if (sprite.kind !== kind || Boolean(sprite.stale) !== stale) continue;
      pen.fillRect(whole(view.x(sprite.x) - side / 2), whole(view.y(sprite.y) - side / 2), side, side);
    }
  }
}

export const selectionSize = (view, sprite) => spriteSize(view, sprite) * 1.3 + 9 * view.unit;

export function paintSelection(pen, view, sprite) {
  circle(pen, view.x(sprite.x), view.y(sprite.y), selectionSize(view, sprite));
  stroke(pen, theme.accent, 3 * view.unit);
}

/** Returns a function that writes a label, unless a symbol or an earlier label is in its way. */
export function labeller(pen, view, symbols) {
  const taken = new Set(symbols.flatMap(({ x, y, size }) => (size ? cellsUnder(x, y, 1.5 * size, 1.5 * size) : [])));
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", globalAlpha: 1 });
  pen.setLineDash([]);
  return (whole, x, y, { strong = false, halo = false, angle = 0, widestPx = Infinity, wraps = false } = {}) => {
    if (x < 0 || y < 0 || x > view.width || y > view.height) return false;
    const text = whole.length > LONGEST_LABEL ? `${whole.slice(0, LONGEST_LABEL - 1)}…` : whole;
    const height = (strong ? 13 : 12) * view.unit;
    pen.font = `${strong ? 600 : 500} ${height}px ${theme.font}`;
    const lines = wraps && pen.measureText(text).width > widestPx ? halved(text) : [text];
    const width = Math.max(...lines.map((line) => pen.measureText(line).width)) + 4;
    if (width > widestPx + 4) return false;
    const cells = angle ? cellsAlong(x, y, width, height, angle) : cellsUnder(x, y, width, lines.length * (height + 2));
    if (cells.some((cell) => taken.has(cell))) return false;
    for (const cell of cells) taken.add(cell);
    Object.assign(pen, { strokeStyle: theme.ground, fillStyle: strong ? theme.ink : theme.muted, lineWidth: 3 });
    pen.save();
    pen.translate(x, y);
    pen.rotate(angle);
    lines.forEach((line, index) => {
      const down = (index - (lines.length - 1) / 2) * (height + 2);
      if (halo) pen.strokeText(line, 0, down);
      pen.fillText(line, 0, down);
    });
    pen.restore();
    return true;
  };
}

function halved(text) {
  const words = text.split(" ");
  const half = Math.ceil(words.length / 2);
  return [words.slice(0, half).join(" "), words.slice(half).join(" ")].filter(Boolean);
}

function cellsAlong(x, y, length, height, angle) {
  const cells = [];
  for (let along = (height - length) / 2; along <= length / 2; along += height / 2) {
    cells.push(...cellsUnder(x + along * Math.cos(angle), y + along * Math.sin(angle), height, height));
  }
  return cells;
}

function cellsUnder(x, y, width, height) {
  const cell = (px) => Math.floor(px / LABEL_CELL_PX);
  const cells = [];
  for (let column = cell(x - width / 2); column <= cell(x + width / 2); column++) {
    for (let row = cell(y - height / 2); row <= cell(y + height / 2); row++) cells.push(column * 4096 + row);
  }
  return cells;
}
