// The 3D page: one canvas for the building, painted when it changes, and one over it for what moves.
import { live } from "../feed.js";
import { freshPen, labeller } from "../paint.js";
import { theme } from "../theme.js";
import { paintAssets } from "./assets.js";
import { paintBuilding } from "./building.js";
import { HEIGHT_M, firstCamera, viewOf } from "./camera.js";
import { watchSteering } from "./steering.js";

const GLIDE_FRAME_MS = 30;
const STATES_EVERY_MS = 1000; // a large shop's states change with every frame, and each change repaints the building
const MOST_NAMED = 60; // of machines and of zones. With more, only the machines that are down
const UNHEARD = { state: "unknown", word: "Unknown" };

/** The open page: its `stage`, `outlines` and `camera`, and what was `painted` last. */
let shown = null;
let requested = false;

/** Takes what `floor_outlines` in layouts/solid/page.py gives. The camera stays, unless the floor's size changes. */
export function show(outlines) {
  const stage = document.querySelector(".solid");
  if (!stage) return;
  const same = shown?.stage === stage && String(shown.outlines.bounds) === String(outlines?.bounds);
  shown = outlines && { stage, outlines, camera: same ? shown.camera : firstCamera(outlines.bounds), painted: {} };
  stage.toggleAttribute("data-drawn", Boolean(outlines));
  watchSteering(stage, steer);
  redraw();
}

const currentView = () => viewOf(shown.camera, shown.outlines.bounds, shown.stage);

function steer(move) {
  if (!shown) return;
  shown.camera = move(currentView()) ?? firstCamera(shown.outlines.bounds);
  redraw();
}

function keepBuilding(view, nowMs) {
  const { stage, outlines, camera, painted } = shown;
  const look = `${theme.name} ${view.width} ${view.height} ${devicePixelRatio}`;
  const places = live.roster === painted.roster ? painted.places : JSON.stringify([live.roster?.zones, live.roster?.stations]);
  const states = nowMs - painted.ms < STATES_EVERY_MS ? painted.states : String(live.states);
  painted.roster = live.roster;
  if (painted.camera === camera && painted.look === look && painted.places === places && painted.states === states) return;
  const looks = new Map(live.roster?.machines.map(({ name }, index) => [name, live.roster.looks[live.states[index]]]));
  const machines = outlines.machines.map((each) => ({ ...each, ...(looks.get(each.name) ?? UNHEARD) }));
  paintBuilding(freshPen(stage.querySelector(".solid-still"), view), view, outlines, machines);
  Object.assign(painted, { camera, look, places, states: String(live.states), machines, ms: nowMs });
  showScale(stage.querySelector(".scale-bar"), view);
}

/** True across the screen, in a parallel projection. */
function showScale(bar, view) {
  const longestM = (110 * view.unit) / view.pxPerM;
  const decade = 10 ** Math.floor(Math.log10(longestM));
  const lengthM = decade * [5, 2, 1].find((step) => step * decade <= longestM);
  bar.style.width = `${Math.round(lengthM * view.pxPerM)}px`;
  bar.textContent = `${+lengthM.toPrecision(1)} m`;
}

function writeNames(pen, view, symbols) {
  const { outlines, painted } = shown;
  const write = labeller(pen, view, symbols);
  const few = (list) => (list.length > MOST_NAMED ? [] : list);
  const nameMachine = ({ name, word, middle }) => {
    const [x, y] = view.at(...middle, HEIGHT_M.equipment);
    if (write(name, x, y - 11 * view.unit, { strong: true, halo: true })) write(word, x, y + 11 * view.unit, { halo: true });
  };
  painted.machines.filter(({ state }) => state === "down").slice(0, MOST_NAMED).forEach(nameMachine);
  for (const { text, x, y, size } of symbols) write(text, x, y - size - 13 * view.unit, { strong: true, halo: true });
  few(painted.machines.filter(({ state }) => state !== "down")).forEach(nameMachine);
  for (const { name, middle } of few(live.roster?.zones.filter(({ floor }) => floor === outlines.floor) ?? [])) {
    write(name, ...view.at(...middle), { halo: true });
  }
  for (const [text, x, y] of few(outlines.labels)) write(text, ...view.at(x, y), { halo: true });
}

function draw(nowMs) {
  requested = false;
  if (!shown?.stage.isConnected) return void (shown = null);
  const view = currentView();
  keepBuilding(view, nowMs);
  const pen = freshPen(shown.stage.querySelector(".solid-live"), view);
  const { symbols, gliding } = paintAssets(pen, view, shown.outlines.floor, nowMs);
  writeNames(pen, view, symbols);
  clearTimeout(shown.glide);
  if (gliding && !document.body.classList.contains("lost")) shown.glide = setTimeout(redraw, GLIDE_FRAME_MS);
}

function redraw() {
  if (!shown || requested) return;
  requested = true;
  requestAnimationFrame(draw);
}

for (const event of ["frame", "redraw", "resize"]) addEventListener(event, redraw);
