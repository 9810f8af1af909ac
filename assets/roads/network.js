// Unpacks what does not move (`layout` in app/frames/roads.py).
import { unpack } from "../packed.js";
import { boundsOf, lengthOf, widened } from "./shapes.js";

const USUAL_WIDTH_M = 3.2;
const CELL_M = 4;
const MARGIN_M = 15;
const LABELLED_SCENERY_M = 150; // this far beyond the roads, a named place still belongs to the picture

/** By the letter in SUMO's id. The shape of a walking area is its outline. */
const ON_FOOT = { c: "crossing", w: "corner" };

export function networkOf(layout) {
  const [xy, counts] = [unpack(layout.corners), unpack(layout.counts, Uint32Array)];
  let [read, shapesRead] = [0, 0];
  function nextShape(properties) {
    const nextCorner = () => [xy[read++] + layout.origin[0], xy[read++] + layout.origin[1]];
    const points = Array.from({ length: counts[shapesRead++] }, nextCorner);
    return { ...properties, points, bounds: boundsOf(points) };
  }
  const lanes = layout.lanes.map(([id, road, name, widthM, use]) => nextShape({ id, road, name, widthM, use }));
  const junctions = Array.from({ length: layout.junctions }, () => nextShape({}));
  const areas = layout.areas.map(([label, kind]) => nextShape({ label, kind }));
  lanes.forEach((lane, index) => {
    lane.use = ON_FOOT[/^:.*_([cw])\d+_\d+$/.exec(lane.id)?.[1]] ?? lane.use;
    lane.lengthM = lengthOf(lane.points);
    lane.neighbour = lane.road && lanes[index + 1]?.road === lane.road ? lanes[index + 1] : null;
  });
  const laneById = new Map(lanes.map((lane) => [lane.id, lane]));
  const [lights, sensors] = [layout.lights, layout.sensors].map((fixtures) =>
    fixtures.map(([lane, x, y, heading], index) => {
      const { widthM = USUAL_WIDTH_M, use, road } = laneById.get(lane) ?? {};
      return { index, lane, road, x, y, heading, widthM, onFoot: use === "crossing" };
    }),
  );
  const grouped = (keyOf) => [...Map.groupBy(lights, keyOf).values()];
  return {
    lanes,
    laneById,
    junctions: paved(junctions, lanes),
    areas: areas.filter(({ points }) => points.length > 2),
    lights,
    signals: { byLane: grouped(({ lane }) => lane), byRoad: grouped(({ lane, road }) => road || lane) },
    sensors,
    kinds: layout.kinds,
    colours: layout.colours,
    bounds: lanes.length ? pictureBounds(lanes, areas) : null,
  };
}

/** Those that a road ends at. Waterways and railways have junctions too, but no asphalt. */
function paved(junctions, lanes) {
  const cell = ([x, y], right = 0, up = 0) => `${Math.floor(x / CELL_M) + right} ${Math.floor(y / CELL_M) + up}`;
  const roads = lanes.filter(({ road, use, points }) => road && use === "road" && points.length);
  const ends = new Set(roads.flatMap(({ points }) => [cell(points[0]), cell(points.at(-1))]));
  const nearAnEnd = (point) => [0, -1, 1].some((right) => [0, -1, 1].some((up) => ends.has(cell(point, right, up))));
  return junctions.filter(({ points }) => points.some(nearAnEnd));
}

function pictureBounds(lanes, areas) {
  const corners = (shapes) => shapes.flatMap(({ bounds }) => [bounds.slice(0, 2), bounds.slice(2)]);
  const [left, bottom, right, top] = widened(boundsOf(corners(lanes)), LABELLED_SCENERY_M);
  const near = ({ bounds }) => bounds[0] >= left && bounds[1] >= bottom && bounds[2] <= right && bounds[3] <= top;
  return widened(boundsOf(corners([...lanes, ...areas.filter((area) => area.label && near(area))])), MARGIN_M);
}
