// What stands still: the floor with its zones, and the walls, equipment and machines on it.
// Seen from above, what is higher is nearer. So the storeys of a solid are painted bottom to top, each far to near.
import { fill, stroke } from "../paint.js";
import { paintStations, paintZones } from "../places.js";
import { theme } from "../theme.js";
import { HEIGHT_M, onFloor } from "./camera.js";

const STRIP_PX = 12; // sides are cut into upright strips of the screen, and within one the lower is the nearer
const OVERLAP_PX = 0.4; // hides the seams between the pieces
const SHADES = 8;
const SHADOW = { right: 0.15, down: 0.16, alpha: 0.075 };

export function mixed(from, to, share) {
  const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
  const blend = (at) => Math.round(channel(from, at) * (1 - share) + channel(to, at) * share);
  return `#${[1, 3, 5].map((at) => blend(at).toString(16).padStart(2, "0")).join("")}`;
}

/** Sides that face left are in the light. */
function solidOf(view, rings, top, edge) {
  const shades = Array.from({ length: SHADES + 1 }, (_, step) => mixed(top, theme.shade, 0.14 + (0.26 * step) / SHADES));
  const seen = ([x, y]) => view.at(x, y);
  return { rings: rings.map((ring) => ring.map(seen)), top, edge, shades };
}

function traceRings(pen, rings, rightPx = 0, downPx = 0) {
  pen.beginPath();
  for (const ring of rings) {
    ring.forEach(([x, y], index) => (index ? pen.lineTo(x + rightPx, y + downPx) : pen.moveTo(x + rightPx, y + downPx)));
  }
}

/** The pieces that face the camera and are in view. A solid is on the left of its ring, so those run rightwards. */
function sidesOf(view, { rings, shades }) {
  const [sides, tallPx] = [[], HEIGHT_M.wall * view.risePx];
  for (const ring of rings) {
    for (let corner = 1; corner < ring.length; corner++) {
      const [x, y] = ring[corner - 1];
      const [byX, byY] = [ring[corner][0] - x, ring[corner][1] - y];
      if (byX <= 0 || x > view.width || x + byX < 0) continue;
      const colour = shades[Math.round((SHADES / 2) * (1 - byY / Math.hypot(byX * view.squash, byY)))];
      const [end, slope] = [Math.min(x + byX, view.width), byY / byX];
      for (let left = Math.max(x, 0), right; left < end; left = right) {
        right = Math.min(end, (Math.floor(left / STRIP_PX) + 1) * STRIP_PX);
        const [foot, drop] = [y + (left - x) * slope, (right - left) * slope];
        const inView = foot + Math.max(drop, 0) > 0 && foot + Math.min(drop, 0) < view.height + tallPx;
        if (inView) sides.push({ left, foot, byX: right - left, byY: drop, colour });
      }
    }
  }
  return sides;
}

function paintSides(pen, view, sides, fromM, toM) {
  const [low, high] = [fromM * view.risePx - OVERLAP_PX, toM * view.risePx + OVERLAP_PX];
  sides.sort((a, b) => a.foot + a.byY / 2 - b.foot - b.byY / 2);
  let inked = null;
  pen.globalAlpha = 1;
  for (const { left, foot, byX, byY, colour } of sides) {
    if (colour !== inked) pen.fillStyle = inked = colour;
    pen.beginPath();
    pen.moveTo(left - OVERLAP_PX, foot - low);
    pen.lineTo(left + byX + OVERLAP_PX, foot + byY - low);
    pen.lineTo(left + byX + OVERLAP_PX, foot + byY - high);
    pen.lineTo(left - OVERLAP_PX, foot - high);
    pen.fill();
  }
}

function paintTop(pen, view, { rings, top, edge }, heightM) {
  traceRings(pen, rings, 0, -heightM * view.risePx);
  fill(pen, top);
  if (edge) stroke(pen, edge, 1); // no wider, as only a hairline is quick to draw
}

function paintShadow(pen, view, { rings }, heightM) {
  for (const share of [0.5, 1]) {
    const lengthPx = share * heightM * view.pxPerM;
    traceRings(pen, rings, SHADOW.right * lengthPx, SHADOW.down * lengthPx * view.squash);
    fill(pen, theme.shade, SHADOW.alpha);
  }
}

/** `shop` has the machines' outlines with their states. */
export function paintBuilding(pen, view, outlines, shop) {
  const ground = solidOf(view, outlines.ground, theme["solid-floor"], theme.faint);
  const walls = solidOf(view, outlines.walls, theme["solid-wall"]);
  const equipment = solidOf(view, outlines.equipment, theme["solid-equipment"], theme["equipment-edge"]);
  const machines = shop.map(({ rings, state }) => {
    const colour = theme[`state-${state}`];
    const lid = state === "down" ? colour : mixed(colour, theme["solid-equipment"], 0.35);
    return solidOf(view, rings, lid, mixed(colour, theme.ink, 0.2));
  });

  paintSides(pen, view, sidesOf(view, ground), -0.2, 0);
  paintTop(pen, view, ground, 0);
  onFloor(pen, view, (flat) => {
    paintZones(pen, flat, outlines.floor);
    paintStations(pen, flat, outlines.floor);
  });
  paintShadow(pen, view, equipment, HEIGHT_M.equipment);

  const [wallSides, low] = [sidesOf(view, walls), [equipment, ...machines]];
  paintSides(pen, view, [...wallSides, ...low.flatMap((solid) => sidesOf(view, solid))], 0, HEIGHT_M.equipment);
  for (const solid of low) paintTop(pen, view, solid, HEIGHT_M.equipment);
  paintSides(pen, view, wallSides, HEIGHT_M.equipment, HEIGHT_M.wall);
  paintTop(pen, view, { ...walls, top: theme["solid-cut"] }, HEIGHT_M.wall);
}
