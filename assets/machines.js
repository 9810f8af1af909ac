// Machines on the live plan: a tile each, with its state's colour and icon.
import { live } from "./feed.js";
import { theme } from "./theme.js";

const TILE_PX = { least: 7, most: 13 }; // from the middle to the edge
const MOST_NAMED = 60; // with more in view, only those that are down
const ICONS = "bootstrap-icons";

let stamps = new Map();
let stampedFor = null;

document.fonts.addEventListener("loadingdone", () => stamps.clear());

function glyphOf(icon) {
  const probe = document.body.appendChild(Object.assign(document.createElement("i"), { className: `bi-${icon}` }));
  const glyph = getComputedStyle(probe, "::before").content.slice(1, -1);
  probe.remove();
  return glyph;
}

/** Drawn once, as copying a picture is far quicker than setting type. Only a machine that is down is filled. */
function stampOf({ state, icon }, sideDots) {
  if (!stamps.has(state)) {
    const pen = new OffscreenCanvas(sideDots, sideDots).getContext("2d");
    const token = getComputedStyle(document.documentElement).getPropertyValue(`--state-${state}`);
    const [colour, isDown, edge] = [state === "unknown" ? theme.muted : token, state === "down", sideDots / 12];
    pen.roundRect(edge / 2, edge / 2, sideDots - edge, sideDots - edge, sideDots / 7);
    Object.assign(pen, { fillStyle: isDown ? colour : theme.surface, strokeStyle: colour, lineWidth: edge });
    pen.fill();
    pen.stroke();
    Object.assign(pen, { font: `${0.6 * sideDots}px ${ICONS}`, textAlign: "center" });
    pen.fillStyle = isDown ? theme.surface : state === "running" ? colour : theme.ink;
    pen.fillText(glyphOf(icon), sideDots / 2, 0.8 * sideDots);
    stamps.set(state, pen.canvas);
  }
  return stamps.get(state);
}

/** Returns the symbols that want a name, those that are down first. */
export function paintMachines(pen, view, floor) {
  const size = Math.round(Math.min(TILE_PX.most * view.unit, Math.max(TILE_PX.least * view.unit, 0.7 * view.pxPerM)));
  const sideDots = Math.round(2 * size * view.dots);
  if (stampedFor !== `${theme.name} ${sideDots}`) [stamps, stampedFor] = [new Map(), `${theme.name} ${sideDots}`];
  const [down, others] = [[], []];
  pen.globalAlpha = 1;
  live.roster?.machines.forEach(({ name, floor: own, position }, index) => {
    if (own !== floor || !view.shows(...position)) return;
    const [look, x, y] = [live.roster.looks[live.states[index]], view.x(position[0]), view.y(position[1])];
    pen.drawImage(stampOf(look, sideDots), Math.round(x - size), Math.round(y - size), 2 * size, 2 * size);
    if (look.state === "down") down.push({ name, text: `${look.word}: ${name}`, x, y, size });
    else others.push({ name, text: name, x, y, size, quiet: true });
  });
  return [...down.slice(0, MOST_NAMED), ...(others.length > MOST_NAMED ? [] : others)];
}
