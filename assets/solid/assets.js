// What moves, drawn over the building so that no wall ever hides it: a pawn, a box or a diamond on a stalk.
import { live } from "../feed.js";
import { moveSprites } from "../motion.js";
import { circle, fill, paintCrowd, paintLine, stroke, trace } from "../paint.js";
import { theme } from "../theme.js";
import { mixed } from "./building.js";
import { onFloor } from "./camera.js";

const CROWD = 150; // more than this in view are dots, without gliding or names
const SIZE_M = 0.27; // from the middle to the edge
const LEAST_SIZE_PX = 7;

let gliding = false;

function paintPerson(pen, view, { x, y }, size) {
  const neck = y - 3.1 * size * (view.risePx / view.pxPerM);
  pen.beginPath();
  pen.ellipse(x, y, 0.62 * size, 0.62 * size * view.squash, 0, 0, Math.PI);
  pen.ellipse(x, neck, 0.8 * size, 0.7 * size, 0, Math.PI, 0);
  pen.closePath();
  outlined(pen, view, theme.person);
  const head = neck - 1.6 * size * (view.risePx / view.pxPerM);
  circle(pen, x, head, 0.55 * size);
  outlined(pen, view, theme.person);
  return head - 0.55 * size;
}

function paintTag(pen, view, { x, y }, size) {
  const middle = y - 2.6 * size * (view.risePx / view.pxPerM);
  trace(pen, view, [[x, y], [x, middle]]);
  stroke(pen, theme.tag, 1.5 * view.unit, pen.globalAlpha);
  trace(pen, view, [[x, middle - size], [x + 0.75 * size, middle], [x, middle + size], [x - 0.75 * size, middle]]);
  pen.closePath();
  outlined(pen, view, theme.tag);
  return middle - size;
}

function paintRobot(pen, view, { sprite }, size) {
  const [cos, sin, sizeM] = [Math.cos(sprite.heading || 0), Math.sin(sprite.heading || 0), size / view.pxPerM];
  const at = ([ahead, left], up) =>
    view.at(sprite.x + (ahead * cos - left * sin) * sizeM, sprite.y + (ahead * sin + left * cos) * sizeM, up * sizeM);
  const corners = [[1.1, -0.9], [1.1, 0.9], [-1.1, 0.9], [-1.1, -0.9]];
  const lid = corners.map((corner) => at(corner, 1.2));
  corners.forEach((corner, index) => {
    const next = (index + 1) % corners.length;
    if (lid[next][0] <= lid[index][0]) return;
    trace(pen, view, [at(corner, 0), at(corners[next], 0), lid[next], lid[index]]);
    fill(pen, mixed(theme.robot, theme.muted, lid[next][1] > lid[index][1] ? 0.5 : 0.9), pen.globalAlpha);
  });
  trace(pen, view, lid);
  pen.closePath();
  outlined(pen, view, theme.robot);
  if (!Number.isNaN(sprite.heading)) {
    trace(pen, view, [[-0.2, -0.45], [0.4, 0], [-0.2, 0.45]].map((point) => at(point, 1.2)));
    stroke(pen, theme.surface, 0.2 * size, pen.globalAlpha);
  }
  return Math.min(...lid.map(([, y]) => y));
}

function outlined(pen, view, colour) {
  stroke(pen, theme.surface, 2 * view.unit, pen.globalAlpha);
  fill(pen, colour, pen.globalAlpha);
}

/** Each returns how high it reaches on the screen. */
const PAINTERS = { person: paintPerson, tag: paintTag, robot: paintRobot };

function paintFooting(pen, view, { x, y, sprite }, size) {
  const disc = (radius) => {
    pen.beginPath();
    pen.ellipse(x, y, radius, radius * view.squash, 0, 0, 2 * Math.PI);
  };
  disc((sprite.kind === "tag" ? 0.5 : 1.1) * size);
  fill(pen, theme.shade, 0.2);
  if (!sprite.radius || sprite.stale) return;
  disc(sprite.radius * view.pxPerM);
  stroke(pen, theme[sprite.kind], view.unit, 0.35, [view.unit, 4 * view.unit]);
}

/** Returns the symbols that want a name, and whether they glide on. */
export function paintAssets(pen, view, floor, nowMs) {
  const inView = [];
  for (const sprite of moveSprites(floor, nowMs, gliding)) {
    const [x, y] = view.at(sprite.x, sprite.y);
    if (x >= 0 && y >= 0 && x <= view.width && y <= view.height) {
      inView.push({ x, y, kind: sprite.kind, stale: sprite.stale, sprite });
    }
  }
  const crowded = inView.length > CROWD;
  gliding = inView.length > 0 && !crowded;
  onFloor(pen, view, (flat) => {
    for (const line of live.lines) if (line.floor === floor) paintLine(pen, flat, line.points, line.style);
  });
  if (crowded) paintCrowd(pen, view, inView);

  const detailed = crowded ? inView.filter(({ kind }) => kind === "robot") : inView;
  const size = Math.max(LEAST_SIZE_PX * view.unit, SIZE_M * view.pxPerM);
  for (const asset of detailed) paintFooting(pen, view, asset, size);
  const symbols = detailed.sort((a, b) => a.y - b.y).map((asset) => {
    pen.globalAlpha = asset.stale ? 0.35 : 1;
    const top = PAINTERS[asset.kind](pen, view, asset, size);
    return { text: asset.sprite.name, x: asset.x, y: top + size, size };
  });
  return { symbols: symbols.slice(-CROWD), gliding };
}
