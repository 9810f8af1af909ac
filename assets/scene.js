// What the canvas shows over the live plan, bottom to top.
import { live } from "./feed.js";
import { found } from "./found.js";
import { paintMachines } from "./machines.js";
import { extendTrail, moveSprites } from "./motion.js";
import * as paint from "./paint.js";
import { paintStations, zoneNames } from "./places.js";

const CROWD = 150; // more than this in view get no gliding, names, trails or radii until one zooms in
const BUSY_ROBOTS = 30; // more than this in view neither glide nor leave trails among their routes

export const scene = { preview: null, crowded: false, gliding: false };

addEventListener("route-preview", ({ detail }) => (scene.preview = detail));

/** Returns the symbols that want a name, the most important first. */
export function paintScene(pen, view, floor, nowMs) {
  const inView = moveSprites(floor, nowMs, scene.gliding).filter(({ x, y }) => view.shows(x, y));
  scene.crowded = inView.length > CROWD;
  const busy = inView.filter(({ kind }) => kind === "robot").length > BUSY_ROBOTS;
  scene.gliding = inView.length > 0 && !scene.crowded && !busy;
  const selectedId = found.key?.type === "asset" ? found.key.id : null;
  const notable = ({ id, kind }) => id === selectedId || kind === "robot";
  const detailed = scene.crowded ? inView.filter(notable) : inView;
  const named = detailed.toSorted((a, b) => notable(b) - notable(a)).slice(0, CROWD);

  for (const sprite of named.filter(({ kind }) => !busy || kind !== "robot")) {
    extendTrail(sprite, nowMs);
    paint.paintSurroundings(pen, view, sprite);
  }
  if (scene.crowded) paint.paintCrowd(pen, view, inView);
  paintRoutes(pen, view, floor);
  const stations = paintStations(pen, view, floor);
  const machines = paintMachines(pen, view, floor);
  const marks = scene.preview?.floor === floor ? paintPreview(pen, view, scene.preview) : [];
  for (const sprite of detailed) paint.paintSprite(pen, view, sprite);
  const place = !selectedId && found.at?.floor === floor ? found.at : null;
  const selected = place ?? inView.find(({ id }) => id === selectedId);
  if (selected) paint.paintSelection(pen, view, selected);

  const symbol = (text, x, y, size) => ({ text, x: view.x(x), y: view.y(y), size });
  const others = named.filter((sprite) => sprite !== selected);
  return [
    ...marks.map(({ text, point }) => symbol(text, ...point, 8 * view.unit)),
    ...(selected ? [symbol(selected.name, selected.x, selected.y, paint.selectionSize(view, selected))] : []),
    ...machines.filter(({ name }) => name !== place?.name),
    ...others.map((sprite) => symbol(sprite.name, sprite.x, sprite.y, paint.spriteSize(view, sprite))),
    ...stations.filter(({ text }) => text !== place?.name && !machines.some(({ name }) => name === text)),
    ...zoneNames(view, floor),
  ];
}

function paintRoutes(pen, view, floor) {
  const here = (lines) => lines.filter((line) => line.floor === floor);
  for (const { points } of here(live.roster?.paths ?? [])) paint.paintLine(pen, view, points, "elsewhere");
  for (const { points, style, endsAtGoal } of here(live.lines)) {
    paint.paintLine(pen, view, points, style);
    if (endsAtGoal) paint.paintMark(pen, view, points.at(-1), { small: true });
  }
}

/** What the operator has chosen and not yet sent: a trip's stops and legs, or a new station or zone. */
function paintPreview(pen, view, { marks = [], legs = [], outline, refused }) {
  if (outline) paint.paintLine(pen, view, [...outline, outline[0]], "proposed");
  for (const points of legs) paint.paintLine(pen, view, points, "proposed");
  for (const mark of marks) paint.paintMark(pen, view, mark.point, { refused: refused && mark === marks.at(-1) });
  return marks;
}
