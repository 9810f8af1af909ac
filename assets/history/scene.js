// What the History page's stage shows, bottom to top, with the symbols of the live plan.
import { live } from "../feed.js";
import * as paint from "../paint.js";
import { paintStations, zoneNames } from "../places.js";
import { showControls } from "./controls.js";
import { layer, paintLayer } from "./layers.js";
import { advance, playback, sprites } from "./playback.js";

const CROWD = 400; // more than this in view are dots
const MOST_NAMED = 60; // more than this get no names or trails

let paintedRoster = null;

function paintReplay(pen, view, plot, nowMs) {
  paintedRoster = live.roster;
  if (!playback.shown) return [];
  advance(nowMs);
  showControls();
  paintLayer(pen, view);
  const places = [...zoneNames(view, playback.shown.floor), ...paintStations(pen, view, playback.shown.floor)];
  const inView = sprites().filter(({ x, y }) => view.shows(x, y));
  const named = inView.length > MOST_NAMED ? [] : inView;
  for (const sprite of named) paint.paintSurroundings(pen, view, sprite);
  if (inView.length > CROWD) paint.paintCrowd(pen, view, inView);
  for (const sprite of inView) {
    if (inView.length <= CROWD || sprite.kind === "robot") paint.paintSprite(pen, view, sprite);
  }
  const symbolOf = (sprite) => {
    return { text: sprite.name, x: view.x(sprite.x), y: view.y(sprite.y), size: paint.spriteSize(view, sprite) };
  };
  return [...named.map(symbolOf), ...places];
}

export default {
  zonesOn: () => playback.shown?.floor,
  paint: paintReplay,
  bounds: (plot) => plot.layout.meta?.bounds ?? layer.bounds,
  gliding: () => playback.isPlaying,
  ignoresFrames: () => paintedRoster === live.roster && !playback.isPlaying,
};
