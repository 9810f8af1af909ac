// What changes on the lanes: congestion, the operator's measures, sensors and signals. Each has a shape of its own.
import { circle, fill, stroke, trace } from "../paint.js";
import { theme } from "../theme.js";
import { along, face, traceAll, within } from "./shapes.js";

// A few cars at a red light fill a short lane, and that is normal. It counts as one grade less congested.
const SHORT_LANE_M = 70;
const SHORTEST_LANE_M = 35;
const FROM_PX_PER_M = { signals: 0.3, sensors: 0.9, eachLane: 1, eachLight: 4 };
const SIGN_PX = 10;

/** In a box a unit wide across the lane, ahead of the stop line. The legend in roads.css has the same shapes. */
const LIGHTS = {
  red: { colour: "red", shape: new Path2D("M0 -.5H.42V.5H0Z") },
  yellow: { colour: "yellow", shape: new Path2D("M0 0 .45 -.5 .9 0 .45 .5Z") },
  green: { colour: "go", shape: new Path2D("M0 -.5 .85 0 0 .5Z") },
  off: { colour: "kerb", shape: new Path2D("M0 -.5H.15V.5H0Z") },
};
const MOST_OPEN_FIRST = ["green", "yellow", "red", "off"];

const widthPx = (view, { widthM }, leastPx = 2) => Math.max(leastPx * view.unit, widthM * view.pxPerM);

export function paintCongestion(pen, view, { lanes }, { slow, jammed }) {
  pen.lineCap = "butt";
  for (const indices of [slow, jammed]) {
    for (const lane of within(view.bounds, Array.from(indices, (index) => lanes[index]))) {
      const grade = (indices === jammed ? 2 : 1) - (lane.lengthM < SHORT_LANE_M) - (lane.lengthM < SHORTEST_LANE_M);
      if (!lane.road || grade < 1) continue;
      const width = widthPx(view, lane) + 3 * view.unit;
      trace(pen, view, lane.points);
      if (grade === 2) stroke(pen, theme.red, width, 0.4);
      else stroke(pen, theme.slow, width, 0.42, [9 * view.unit, 4 * view.unit]);
    }
  }
}

export function paintSelection(pen, view, lane) {
  pen.lineCap = "butt";
  trace(pen, view, lane.points);
  stroke(pen, theme.accent, widthPx(view, lane) + 4 * view.unit);
  stroke(pen, theme.asphalt, widthPx(view, lane) - view.unit, 0.8);
}

const lanesOf = ({ laneById }, measure) => measure.lanes.flatMap((id) => laneById.get(id) ?? []);

/** A closed lane is barred all along, and a limited one has a dotted line down its middle. */
export function paintMeasures(pen, view, network, measures) {
  pen.lineCap = "butt";
  for (const measure of measures.filter(({ kind }) => kind !== "surge")) {
    const lanes = lanesOf(network, measure);
    if (!lanes.length) continue;
    const width = widthPx(view, lanes[0], 4);
    traceAll(pen, view, lanes);
    if (measure.kind === "limit") stroke(pen, theme.ink, 1.5 * view.unit, 0.7, [2 * view.unit, 5 * view.unit]);
    else {
      stroke(pen, theme.surface, 0.8 * width);
      stroke(pen, theme.red, 0.8 * width, 1, [0.7 * width, 0.7 * width]);
    }
  }
}

/** Road signs, over the vehicles: no entry, or in its ring the number that a limit's words begin with. */
export function paintSigns(pen, view, network, measures) {
  const size = SIGN_PX * view.unit;
  for (const measure of measures) {
    const [lane] = lanesOf(network, measure);
    if (!lane || measure.kind === "surge") continue;
    const place = along(lane.points, lane.lengthM * (measure.kind === "limit" ? 0.35 : 0.6));
    const [x, y] = [view.x(place.x), view.y(place.y)];
    circle(pen, x, y, size);
    stroke(pen, "#fff", 0.55 * size);
    fill(pen, measure.kind === "limit" ? "#fff" : theme.red);
    stroke(pen, theme.red, 0.28 * size);
    if (measure.kind === "limit") {
      pen.font = `700 ${size}px ${theme.font}`;
      Object.assign(pen, { textAlign: "center", textBaseline: "middle", fillStyle: "#000" });
      pen.fillText(Math.round(parseFloat(measure.words)), x, y + 0.05 * size, 1.5 * size);
    } else {
      pen.fillStyle = "#fff";
      pen.fillRect(x - 0.7 * size, y - 0.2 * size, 1.4 * size, 0.4 * size);
    }
  }
}

/** A loop in the road: an outline, filled while a vehicle is on it. */
export function paintSensors(pen, view, { sensors }, occupied) {
  if (view.pxPerM < FROM_PX_PER_M.sensors) return;
  pen.save();
  for (const sensor of sensors.filter(({ x, y }) => view.shows(x, y))) {
    const side = widthPx(view, sensor, 4) * (occupied[sensor.index] ? 1 : 0.7);
    face(pen, view, sensor.x, sensor.y, sensor.heading);
    pen.beginPath();
    pen.rect(-side / 2, -side / 2, side, side);
    if (occupied[sensor.index]) fill(pen, theme.muted, 0.6);
    stroke(pen, theme.muted, view.unit, 0.85);
  }
  pen.restore();
}

/** Close up there is a light for each way out of a lane. Further off, a lane or a whole road shows its most open. */
export function paintSignals(pen, view, { signals, colours }, lights) {
  if (view.pxPerM < FROM_PX_PER_M.signals) return;
  const [eachLane, eachLight] = [FROM_PX_PER_M.eachLane, FROM_PX_PER_M.eachLight].map((from) => view.pxPerM >= from);
  pen.save();
  Object.assign(pen, { globalAlpha: 1, strokeStyle: theme.ground });
  pen.setLineDash([]);
  for (const signal of eachLane ? signals.byLane : signals.byRoad) {
    const { x, y, heading, onFoot } = signal[0];
    if (!view.shows(x, y) || (onFoot && !eachLight)) continue;
    let shown = signal.map(({ index }) => colours[lights[index]] ?? "off");
    if (!eachLight || new Set(shown).size === 1) shown = [MOST_OPEN_FIRST.find((colour) => shown.includes(colour))];
    const size = widthPx(view, signal[0], eachLane ? 8 : 5.5) / (onFoot ? 2.5 : shown.length);
    face(pen, view, x, y, heading, size);
    pen.lineWidth = 1.5 / size;
    if (shown.length > 1) pen.translate(0, (shown.length - 1) / 2); // SUMO counts the ways out from the right
    for (const colour of shown) {
      pen.fillStyle = theme[LIGHTS[colour].colour];
      if (eachLane) pen.stroke(LIGHTS[colour].shape);
      pen.fill(LIGHTS[colour].shape);
      pen.translate(0, -1);
    }
  }
  pen.restore();
}
