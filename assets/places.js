// Stations and zones on the live plan.
import { live } from "./feed.js";
import { fill, freshPen, stroke, trace } from "./paint.js";
import { theme } from "./theme.js";

const STATION_PX = 10;
const PICKED_WITHIN_PX = 14;
const MOST_NAMED = 60; // with more in view, their names would hide the robots
const TILE_PX = 10;

/** Outlines in a box from -1 to 1. The legend's swatches in plan.css have the same shapes. */
const STATIONS = {
  stop: new Path2D("M-1 0 -.5 -.87H.5L1 0 .5 .87H-.5Z"),
  charger: new Path2D("M.4 -1.15 -.8 .2H-.1L-.4 1.15 .8 -.2H.1Z"),
  parking: new Path2D("M-.8 -.8H.8V.8H-.8ZM-.25 .45V-.45H.05a.27 .27 0 0 1 0 .54H-.25"),
};

/** Keep-out zones are hatched inside a solid edge, slow ones dotted inside a dashed edge, and areas plain. */
const ZONES = {
  "keep-out": { tile: new Path2D(`M0 ${TILE_PX} ${TILE_PX} 0`), tileWidth: 1, dash: [] },
  slow: { tile: new Path2D(`M${TILE_PX / 2} ${TILE_PX / 2}h.01`), tileWidth: 2, dash: [5, 5] },
  area: { dash: [1, 5] },
};

const patterns = new Map();
const on = (floor, places = []) => places.filter((place) => place.floor === floor);

function patternOf(pen, kind) {
  const key = `${kind} ${theme.muted}`;
  if (!patterns.has(key)) {
    const tile = new OffscreenCanvas(TILE_PX, TILE_PX).getContext("2d");
    Object.assign(tile, { strokeStyle: theme.muted, lineWidth: ZONES[kind].tileWidth, lineCap: "round" });
    tile.stroke(ZONES[kind].tile);
    patterns.set(key, pen.createPattern(tile.canvas, "repeat"));
  }
  return patterns.get(key);
}

export function paintZone(pen, view, { kind, outline }) {
  trace(pen, view, outline);
  pen.closePath();
  if (ZONES[kind].tile) fill(pen, patternOf(pen, kind), 0.5);
  stroke(pen, theme.muted, 1.5 * view.unit, 0.9, ZONES[kind].dash);
}

export function paintZones(pen, view, floor) {
  for (const zone of on(floor, live.roster?.zones)) paintZone(pen, view, zone);
}

/** Hatches and dashes are slow to draw, so zones have a canvas of their own that is painted only when it must be. */
export function keepZones(canvas, view, floor) {
  const zones = live.roster?.zones;
  const look = [floor, theme.name, view.bounds, view.width, view.height, view.dots, view.unit].join();
  if (canvas.look === look && canvas.zones === zones) return;
  Object.assign(canvas, { look, zones, hidden: !on(floor, zones).length });
  if (!canvas.hidden) paintZones(freshPen(canvas, view), view, floor);
}

/** The symbols that want a name, as `paintStations` gives them. */
export function zoneNames(view, floor) {
  return on(floor, live.roster?.zones).map(({ name, middle: [x, y] }) => {
    return { text: name, x: view.x(x), y: view.y(y), size: 0, quiet: true };
  });
}

export function paintStation(pen, view, kind, position) {
  const size = Math.min(STATION_PX * view.unit, Math.max(0.5 * STATION_PX * view.unit, 0.5 * view.pxPerM));
  const [x, y] = [view.x(position[0]), view.y(position[1])];
  pen.save();
  pen.setLineDash([]);
  Object.assign(pen, { strokeStyle: theme.muted, fillStyle: theme.surface, lineWidth: 0.17, globalAlpha: 1 });
  pen.transform(size, 0, 0, size, x, y);
  pen.fill(STATIONS[kind]);
  pen.stroke(STATIONS[kind]);
  pen.restore();
  return { x, y, size };
}

export function paintStations(pen, view, floor) {
  const shown = on(floor, live.roster?.stations).filter(({ position }) => view.shows(...position));
  const symbols = shown.map(({ name, kind, position }) => ({ text: name, quiet: true, ...paintStation(pen, view, kind, position) }));
  return symbols.length > MOST_NAMED ? [] : symbols;
}

/** The name of the station that a click means, if any. */
export function stationAt(view, floor, { x, y }) {
  const awayPx = ({ position }) => Math.hypot(position[0] - x, position[1] - y) * view.pxPerM;
  const near = on(floor, live.roster?.stations).filter((each) => awayPx(each) <= PICKED_WITHIN_PX * view.unit);
  return near.sort((a, b) => awayPx(a) - awayPx(b))[0]?.name ?? null;
}
