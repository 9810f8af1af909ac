// Markers and lines that a page puts in its figure's `meta`, and the dragging of the markers.
// See layouts/radio/view.py and layouts/production/what_ifs/plan.py.
import { fill, stroke, trace } from "./paint.js";
import { callbackUnderWay } from "./pulse.js";
import { theme } from "./theme.js";

const REACH_PX = 16;
const STYLES = {
  known: { corners: 3, size: 10, edge: "surface", inside: "ink" },
  estimated: { corners: 3, size: 10, edge: "ink", inside: "surface" },
  planned: { corners: 3, size: 11, edge: "surface", inside: "accent" },
  fault: { corners: 8, size: 10, edge: "surface", inside: "danger" },
  sample: { corners: 24, size: 5, edge: "surface", inside: "person" },
  suggested: { corners: 24, size: 9, edge: "accent", inside: "surface" },
  chosen: { corners: 24, size: 9, edge: "surface", inside: "accent" },
  machine: { corners: 6, size: 10, edge: "surface", inside: "ink" },
  moved: { corners: 6, size: 11, edge: "surface", inside: "accent" },
  left: { corners: 6, size: 7, edge: "muted", inside: "surface" },
};
const LINES = {
  kept: { colour: "muted", width: 1.5, alpha: 0.55, dash: [] },
  former: { colour: "muted", width: 1.5, alpha: 0.8, dash: [3, 6] },
  changed: { colour: "accent", width: 2.5, alpha: 1, dash: [] },
};

/** The marker in the hand, shown there until the figure has caught up. */
let held = null;

const markersOf = (plot) => plot.layout.meta?.markers ?? [];

/** Returns the symbols that want a name. */
export function paintMarkers(pen, view, plot) {
  if (held?.dropped && held.markers !== markersOf(plot)) held = null;
  const lines = (plot.layout.meta?.lines ?? []).map((line) => paintLine(pen, view, line));
  const markers = markersOf(plot).map((marker) => {
    const at = held?.marker === marker.drag ? held : marker;
    return { text: marker.text, ...paintMarker(pen, view, marker.style, at.x, at.y) };
  });
  return [...markers, ...lines.reverse()]; // names come before lengths, and the line on top before the others
}

export function paintMarker(pen, view, style, x, y) {
  const { corners, size, edge, inside } = STYLES[style];
  const symbol = { x: view.x(x), y: view.y(y), size: size * view.unit };
  pen.beginPath();
  for (let corner = 0; corner < corners; corner++) {
    const angle = (2 * Math.PI * corner) / corners;
    pen.lineTo(symbol.x + symbol.size * Math.sin(angle), symbol.y - symbol.size * Math.cos(angle));
  }
  pen.closePath();
  stroke(pen, theme[edge], 4 * view.unit);
  fill(pen, theme[inside]);
  return symbol;
}

function paintLine(pen, view, { style, points, text, middle: [x, y] }) {
  const { colour, width, alpha, dash } = LINES[style];
  trace(pen, view, points);
  stroke(pen, theme[colour], width * view.unit, alpha, dash);
  return { text, x: view.x(x), y: view.y(y), size: 0, quiet: true };
}

export function pickUp(plot, view, { x, y }) {
  const near = (marker) => Math.hypot(marker.x - x, marker.y - y) * view.pxPerM <= REACH_PX * view.unit;
  const found = markersOf(plot).findLast((marker) => marker.drag !== null && near(marker));
  if (found) held = { marker: found.drag, x: found.x, y: found.y };
  return Boolean(found);
}

export const carrying = () => held !== null && !held.dropped;

export function carry(plot, storeId, point, dropped) {
  held = { ...held, ...point, dropped, markers: markersOf(plot) };
  if (dropped || !callbackUnderWay()) {
    window.dash_clientside.set_props(storeId, { data: { marker: held.marker, ...point, dropped } });
  }
}

export const putBack = () => (held = null);
