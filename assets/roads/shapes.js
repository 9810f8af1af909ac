// Lines and outlines in metres. A shape has `points`, and the `bounds` round them.

export function boundsOf(points) {
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of points) {
    bounds[0] = Math.min(bounds[0], x);
    bounds[1] = Math.min(bounds[1], y);
    bounds[2] = Math.max(bounds[2], x);
    bounds[3] = Math.max(bounds[3], y);
  }
  return bounds;
}

export const widened = ([left, bottom, right, top], byM) => [left - byM, bottom - byM, right + byM, top + byM];

export function within([left, bottom, right, top], shapes) {
  const overlaps = (bounds) => bounds[0] <= right && bounds[1] <= top && bounds[2] >= left && bounds[3] >= bottom;
  return shapes.filter(({ bounds }) => overlaps(bounds));
}

export const sizePx = (view, { bounds }) => Math.max(bounds[2] - bounds[0], bounds[3] - bounds[1]) * view.pxPerM;

const apart = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);
const headingOf = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]);

export const lengthOf = (points) => points.slice(1).reduce((sum, point, index) => sum + apart(points[index], point), 0);

/** The place and heading so many metres along a line. */
export function along(points, distanceM) {
  let index = 1;
  while (index < points.length - 1 && distanceM > apart(points[index - 1], points[index])) {
    distanceM -= apart(points[index - 1], points[index++]);
  }
  const [from, heading] = [points[index - 1], headingOf(points[index - 1], points[index])];
  return { x: from[0] + distanceM * Math.cos(heading), y: from[1] + distanceM * Math.sin(heading), heading };
}

/** The same line further to its left, or with a negative distance to its right. */
export function shifted(points, leftM) {
  return points.map(([x, y], index) => {
    const before = headingOf(points[Math.max(index - 1, 0)], points[Math.max(index, 1)]);
    const after = index + 1 < points.length ? headingOf(points[index], points[index + 1]) : before;
    const heading = before + turnBetween(before, after) / 2;
    return [x - leftM * Math.sin(heading), y + leftM * Math.cos(heading)];
  });
}

/** 1 if the other lane lies to the left, as where traffic keeps right, or else -1. */
export function sideOf({ points: [from, to] }, { points: [other] }) {
  return Math.sign((to[0] - from[0]) * (other[1] - from[1]) - (to[1] - from[1]) * (other[0] - from[0])) || 1;
}

export const turnBetween = (from, to) => Math.atan2(Math.sin(to - from), Math.cos(to - from));

export function distanceTo(points, { x, y }) {
  let nearestM = Infinity;
  for (let index = 1; index < points.length; index++) {
    const [[fromX, fromY], [toX, toY]] = [points[index - 1], points[index]];
    const [runX, runY] = [toX - fromX, toY - fromY];
    const share = Math.max(0, Math.min(1, ((x - fromX) * runX + (y - fromY) * runY) / (runX ** 2 + runY ** 2) || 0));
    nearestM = Math.min(nearestM, Math.hypot(fromX + share * runX - x, fromY + share * runY - y));
  }
  return nearestM;
}

export function encloses({ points }, { x, y }) {
  const crossings = points.filter(([fromX, fromY], index) => {
    const [toX, toY] = points.at(index - 1);
    return fromY > y !== toY > y && x < fromX + ((y - fromY) * (toX - fromX)) / (toY - fromY);
  });
  return crossings.length % 2 === 1;
}

/** One path through many lines. */
export function traceAll(pen, view, lines) {
  pen.beginPath();
  for (const { points } of lines) {
    pen.moveTo(view.x(points[0][0]), view.y(points[0][1]));
    for (let index = 1; index < points.length; index++) pen.lineTo(view.x(points[index][0]), view.y(points[index][1]));
  }
}

/** From here on, the pen's x runs along the heading, in pixels from the place. */
export function face(pen, view, x, y, heading, scaleX = 1, scaleY = scaleX) {
  const { dots } = view;
  const cos = Math.cos(heading) * dots;
  const sin = Math.sin(heading) * dots;
  pen.setTransform(cos * scaleX, -sin * scaleX, sin * scaleY, cos * scaleY, view.x(x) * dots, view.y(y) * dots);
}
