// What the Roads page's stage shows, bottom to top.
import { keepGround } from "./ground.js";
import { along, boundsOf, distanceTo, widened, within } from "./shapes.js";
import * as signs from "./signs.js";
import { moveVehicles, roads } from "./state.js";
import { paintVehicles } from "./vehicles.js";

const PICKED_WITHIN_PX = 14;
const CROWD = 600; // more than this in view are small, so they glide in longer strides
const CROWD_FRAME_MS = 100;
const DAY_S = 86400;
const AROUND_VEHICLES_M = 100;

let selected = null;
let gliding = false;
let crowded = false;
let roamed = null;

addEventListener("lane-chosen", ({ detail }) => {
  selected = detail?.lane;
  const lane = roads.network?.laneById.get(selected);
  if (lane && !detail.clicked) {
    const { x, y } = along(lane.points, lane.lengthM / 2);
    dispatchEvent(new CustomEvent("bring-into-view", { detail: [x, y] }));
  }
  dispatchEvent(new Event("redraw"));
});

function paint(pen, view, plot, nowMs) {
  const [{ network, state, vehicles }, stage] = [roads, plot.closest(".stage")];
  keepGround(stage.querySelector(".ground canvas"), view, network);
  gliding = false;
  if (!state) return [];
  showStatus(stage, state);
  const lane = network.laneById.get(selected);
  signs.paintCongestion(pen, view, network, state);
  if (lane) signs.paintSelection(pen, view, lane);
  signs.paintMeasures(pen, view, network, state.measures);
  signs.paintSensors(pen, view, network, state.sensors);
  const moving = moveVehicles(nowMs);
  const inView = paintVehicles(pen, view, vehicles);
  signs.paintSignals(pen, view, network, state.lights);
  signs.paintSigns(pen, view, network, state.measures);
  [gliding, crowded] = [moving && inView > 0, inView > CROWD];
  return [];
}

function showStatus(stage, { status, timeS }) {
  const [page, clock] = [stage.closest(".roads"), stage.querySelector("#road-clock")];
  const time = new Date(1000 * (timeS % DAY_S)).toISOString().slice(11, 19);
  if (page.dataset.status !== status) page.dataset.status = status;
  if (clock.textContent !== time) clock.textContent = time;
}

/** An outside publisher sends no lanes. The picture then grows to hold wherever its traffic has been. */
function bounds() {
  const { network, vehicles } = roads;
  if (!network || network.bounds || roads.state?.status !== "outside") {
    roamed = null;
    return network?.bounds;
  }
  const places = [...vehicles.values(), ...network.sensors, ...network.lights].map(({ x, y }) => [x, y]);
  const beyond = ([x, y]) => !roamed || x < roamed[0] || y < roamed[1] || x > roamed[2] || y > roamed[3];
  if (places.some(beyond)) {
    const wanted = widened(boundsOf(places), AROUND_VEHICLES_M);
    roamed = boundsOf([wanted, roamed ?? wanted].flatMap((each) => [each.slice(0, 2), each.slice(2)]));
  }
  return roamed;
}

function pick(view, point) {
  const reachM = Math.max((PICKED_WITHIN_PX * view.unit) / view.pxPerM, 2.5);
  const near = within(widened([point.x, point.y, point.x, point.y], reachM), roads.network?.lanes ?? []);
  const [nearest] = near
    .filter(({ road, use }) => road && use === "road")
    .map(({ id, points }) => ({ id, distanceM: distanceTo(points, point) }))
    .sort((a, b) => a.distanceM - b.distanceM);
  return { lane: nearest?.distanceM <= reachM ? nearest.id : null };
}

const frameMs = () => (crowded ? CROWD_FRAME_MS : null);

export const roadScene = { paint, bounds, pick, frameMs, gliding: () => gliding };
