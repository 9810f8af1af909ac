// The newest road frame (see app/frames/roads.py), and where each vehicle is between two of SUMO's steps.
import { unpack, unpackColumns } from "../packed.js";
import { networkOf } from "./network.js";
import { turnBetween } from "./shapes.js";

const COLUMNS = ["x", "y", "heading", "lengthM", "kind"];
const GLIDE_MS = { shortest: 150, longest: 5000 }; // steps that come faster look smooth as they are
const LONGEST_GLIDE_S = 3; // of simulated time. Over more, a straight line would cut across the corners
const FASTEST_M_S = 70;
const LATE_BY = 1.12; // a glide outlasts the step a little, so that a late frame makes nobody stop

export const roads = { network: null, state: null, vehicles: new Map() };

let glide = { fromMs: 0, lastsMs: 0 };

export const forgetRoads = () => Object.assign(roads, { network: null, state: null, vehicles: new Map() });

export function receiveRoads({ layout, state }) {
  if (layout) roads.network = networkOf(layout);
  if (!state || !roads.network) return;
  follow(state, state.timeS - roads.state?.timeS);
  roads.state = {
    ...state,
    lights: unpack(state.lights, Uint8Array),
    sensors: unpack(state.sensors, Uint8Array),
    slow: unpack(state.slow, Uint32Array),
    jammed: unpack(state.jammed, Uint32Array),
  };
  dispatchEvent(new Event("redraw"));
}

function follow(state, elapsedS) {
  const nowMs = performance.now();
  moveVehicles(nowMs);
  // After a restart the clock has gone back, and a serial may be another vehicle's.
  const continues = elapsedS > 0 && elapsedS <= LONGEST_GLIDE_S;
  const stepMs = (1000 * elapsedS) / state.speed;
  const glides = continues && stepMs >= GLIDE_MS.shortest;
  // Without a step, as when only a measure or an outside publisher's vehicle has changed, the glide goes on.
  if (elapsedS !== 0) glide = { fromMs: nowMs, lastsMs: glides ? Math.min(LATE_BY * stepMs, GLIDE_MS.longest) : 0 };

  const [columns, before] = [unpackColumns(state.columns, COLUMNS), roads.vehicles];
  roads.vehicles = new Map();
  unpack(state.serials, Uint32Array).forEach((serial, index) => {
    const [x, y] = [columns.x[index] + state.origin[0], columns.y[index] + state.origin[1]];
    const [heading, kind] = [columns.heading[index], roads.network.kinds[columns.kind[index]]];
    const vehicle = { x, y, heading, kind, lengthM: columns.lengthM[index], way: null };
    const was = before.get(serial);
    const distanceM = was && glides ? Math.hypot(x - was.x, y - was.y) : 0;
    if (elapsedS === 0) vehicle.way = was?.way?.x === x && was.way.y === y ? was.way : null;
    else if (distanceM > 0 && distanceM <= FASTEST_M_S * elapsedS) {
      vehicle.way = { x, y, heading, byX: x - was.x, byY: y - was.y, turn: turnBetween(was.heading, heading) };
    }
    roads.vehicles.set(serial, vehicle);
  });
}

/** Puts each vehicle where it is at this moment. Returns whether the glide goes on. */
export function moveVehicles(nowMs) {
  const left = glide.lastsMs && Math.max(0, Math.min(1, 1 - (nowMs - glide.fromMs) / glide.lastsMs));
  for (const vehicle of roads.vehicles.values()) {
    const { way } = vehicle;
    if (!way) continue;
    vehicle.x = way.x - left * way.byX;
    vehicle.y = way.y - left * way.byY;
    vehicle.heading = way.heading - left * way.turn;
  }
  return left > 0;
}
