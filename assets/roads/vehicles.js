// Vehicles to scale, and no smaller than can be seen.
import { theme } from "../theme.js";
import { face, widened } from "./shapes.js";

const DETAILED_FROM_PX = 12;
const MOST_DETAILED = 600;
const LONGEST_M = 800;

/** Outlines run from the rear at -1 to the front at 0, and from -.5 to .5 across. */
const CAR = new Path2D("M-.92 -.5H-.2Q0 -.5 0 -.15V.15Q0 .5 -.2 .5H-.92Q-1 .5 -1 .3V-.3Q-1 -.5 -.92 -.5Z");
const BOX = new Path2D("M-1 -.5H-.03L0 -.35V.35L-.03 .5H-1Z");
const HULL = new Path2D("M-1 -.5H-.25Q-.08 -.45 0 0Q-.08 .45 -.25 .5H-1Z");
const CAR_GLASS = new Path2D("M-.42 -.33 -.28 -.4Q-.22 0 -.28 .4L-.42 .33ZM-.78 -.3 -.87 -.34V.34L-.78 .3Z");
const KINDS = {
  car: { colour: "car", widthM: 1.8, leastPx: [5, 2.8], body: CAR, glass: CAR_GLASS },
  other: { colour: "muted", widthM: 1.8, leastPx: [5, 2.8], body: BOX },
  lorry: {
    colour: "tag",
    widthM: 2.5,
    leastPx: [9, 3.6],
    body: new Path2D("M-1 -.5H-.2V.5H-1ZM-.17 -.46H-.03L0 -.3V.3L-.03 .46H-.17Z"),
    glass: new Path2D("M-.075 -.36H-.035V.36H-.075Z"),
  },
  bus: {
    colour: "person",
    widthM: 2.5,
    leastPx: [9, 3.6],
    body: BOX,
    glass: new Path2D("M-.08 -.38H-.03V.38H-.08ZM-.42 -.2H-.25V.2H-.42ZM-.8 -.2H-.63V.2H-.8Z"),
  },
  rail: { colour: "person", widthM: 2.8, leastPx: [14, 3.6], body: BOX },
  ship: { colour: "car", widthShare: 0.15, leastPx: [16, 5], body: HULL },
  bicycle: { colour: "person", widthM: 0.65, leastPx: [4, 2], body: new Path2D("M-1 0 -.5 -.5 0 0 -.5 .5Z") },
  person: { colour: "person", widthM: 0.6, round: true, leastPx: [3, 3], body: new Path2D("M0 0A.5 .5 0 1 0 0 .001Z") },
};

/** Returns how many are in view. */
export function paintVehicles(pen, view, vehicles) {
  const [left, bottom, right, top] = widened(view.bounds, 5);
  const inView = [];
  for (const vehicle of vehicles.values()) {
    const [{ x, y }, reachM] = [vehicle, Math.min(vehicle.lengthM, LONGEST_M)];
    if (x + reachM >= left && x - reachM <= right && y + reachM >= bottom && y - reachM <= top) inView.push(vehicle);
  }
  pen.save();
  pen.globalAlpha = 1;
  for (const [kind, alike] of Map.groupBy(inView, (vehicle) => vehicle.kind)) {
    paintKind(pen, view, KINDS[kind], alike, inView.length <= MOST_DETAILED);
  }
  pen.restore();
  return inView.length;
}

function paintKind(pen, view, { colour, widthM, widthShare, round, leastPx, body, glass }, vehicles, detailed) {
  // From afar, and in a crowd, they shrink so that a queue is still a row of vehicles.
  const least = view.unit * (detailed ? Math.min(0.8 + (0.4 * view.pxPerM) / view.unit, 1.3) : 0.75);
  pen.fillStyle = theme[colour];
  for (const { x, y, heading, lengthM } of vehicles) {
    const widthPx = Math.max(leastPx[1] * least, (widthM ?? widthShare * lengthM) * view.pxPerM);
    const lengthPx = round ? widthPx : Math.max(leastPx[0] * least, lengthM * view.pxPerM);
    face(pen, view, x, y, heading, lengthPx, widthPx);
    if (!detailed) {
      pen.fillRect(-1, -0.5, 1, 1);
      continue;
    }
    pen.fill(body);
    if (glass && lengthPx >= DETAILED_FROM_PX) {
      pen.fillStyle = theme.asphalt;
      pen.fill(glass);
      pen.fillStyle = theme[colour];
    }
  }
}
