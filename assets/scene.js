// What the canvas shows over the live plan, bottom to top.
import { live } from "./feed.js";
import { extendTrail, moveSprites } from "./motion.js";
import * as paint from "./paint.js";

const CROWD = 150; // more than this in view get no gliding, names, trails or radii until one zooms in

export const scene = { selected: null, preview: null, crowded: false };

addEventListener("route-preview", ({ detail }) => (scene.preview = detail));

/** Returns the symbols that want a name, the most important first. */
export function paintScene(pen, view, floor, nowMs) {
  const inView = moveSprites(floor, nowMs, !scene.crowded).filter(({ x, y }) => view.shows(x, y));
  scene.crowded = inView.length > CROWD;
  const notable = ({ id, kind }) => id === scene.selected || kind === "robot";
  const detailed = scene.crowded ? inView.filter(notable) : inView;
  const named = detailed.toSorted((a, b) => notable(b) - notable(a)).slice(0, CROWD);

  for (const sprite of named) {
    extendTrail(sprite, nowMs);
    paint.paintSurroundings(pen, view, sprite);
  }
  if (scene.crowded) paint.paintCrowd(pen, view, inView);
  const marks = paintRoutes(pen, view, floor);
  for (const sprite of detailed) paint.paintSprite(pen, view, sprite);
  const selected = inView.find(({ id }) => id === scene.selected);
  if (selected) paint.paintSelection(pen, view, selected);

  const symbol = (text, x, y, size) => ({ text, x: view.x(x), y: view.y(y), size });
  return [
    ...marks.map(({ text, point }) => symbol(text, ...point, 8 * view.unit)),
    ...named.map((sprite) => symbol(sprite.id, sprite.x, sprite.y, paint.spriteSize(view, sprite))),
  ];
}

function paintRoutes(pen, view, floor) {
  const here = (routes) => routes.filter((route) => route.floor === floor);
  for (const { points } of here(live.roster?.paths ?? [])) paint.paintRoute(pen, view, points, "elsewhere");
  for (const { points } of here(live.routes)) {
    paint.paintRoute(pen, view, points, "driven");
    paint.paintMark(pen, view, points.at(-1), false);
  }
  if (scene.preview?.floor !== floor) return [];
  const { start, goal, legs = [], refused } = scene.preview;
  for (const points of legs) paint.paintRoute(pen, view, points, "proposed");
  const marks = [{ text: "Start", point: start }, { text: "Goal", point: goal }].filter(({ point }) => point);
  for (const { point } of marks) paint.paintMark(pen, view, point, refused && point === goal);
  return marks;
}
