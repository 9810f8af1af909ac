// A parallel projection from above. The camera looks at `x`, `y` on the floor, from `tilt` above it.
const TILT = { least: 0.25, first: 0.8, most: Math.PI / 2 };
const FIRST_TURN = -0.42;
const ZOOM = { least: 0.4, mostPxPerM: 400 };
const MARGIN_PX = { side: 24, upright: 56 };

export const HEIGHT_M = { equipment: 0.8, wall: 1.5 }; // walls are cut off, so that one can see behind them

/** `zoom` counts from what shows the whole floor, so a resized window shows the same. */
export function firstCamera([left, bottom, right, top]) {
  return { x: (left + right) / 2, y: (bottom + top) / 2, turn: FIRST_TURN, tilt: TILT.first, zoom: 1 };
}

function fittingPxPerM([left, bottom, right, top], { width, height, unit }) {
  const [cos, sin] = [Math.cos(FIRST_TURN), Math.abs(Math.sin(FIRST_TURN))];
  const acrossM = (right - left) * cos + (top - bottom) * sin;
  const upM = ((right - left) * sin + (top - bottom) * cos) * Math.sin(TILT.first) + HEIGHT_M.wall;
  return Math.min((width - 2 * MARGIN_PX.side * unit) / acrossM, Math.max(height - 2 * MARGIN_PX.upright * unit, height / 2) / upM);
}

/** `at(x, y, z)` gives pixels. `x` and `y` leave pixels as they are, for the painters of the flat plan. */
export function viewOf(camera, bounds, { clientWidth: width, clientHeight: height }) {
  const unit = parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
  const pxPerM = camera.zoom * fittingPxPerM(bounds, { width, height, unit });
  const [cos, sin, squash] = [Math.cos(camera.turn), Math.sin(camera.turn), Math.sin(camera.tilt)];
  const risePx = pxPerM * Math.cos(camera.tilt);
  const [middleX, middleY] = [width / 2, (height + risePx * HEIGHT_M.equipment) / 2];
  const at = (x, y, z = 0) => {
    const [east, north] = [(x - camera.x) * pxPerM, (y - camera.y) * pxPerM];
    return [middleX + east * cos - north * sin, middleY - (east * sin + north * cos) * squash - z * risePx];
  };
  return { width, height, unit, pxPerM, cos, sin, squash, risePx, middleX, middleY, at, camera, x: (px) => px, y: (px) => px };
}

/** Has `paint(flatView)` draw on the floor as it would on the flat plan. */
export function onFloor(pen, view, paint) {
  const { cos, sin, squash, pxPerM, camera } = view;
  pen.save();
  pen.transform(cos, -sin * squash, sin, cos * squash, view.middleX, view.middleY);
  paint({ ...view, x: (x) => (x - camera.x) * pxPerM, y: (y) => (camera.y - y) * pxPerM, shows: () => true });
  pen.restore();
}

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

export function turned({ camera }, turn, tilt) {
  return { ...camera, turn: camera.turn + turn, tilt: clamp(camera.tilt + tilt, TILT.least, TILT.most) };
}

/** The floor follows the hand. */
export function panned({ camera, cos, sin, squash, pxPerM }, rightPx, downPx) {
  const [rightM, upM] = [rightPx / pxPerM, -downPx / squash / pxPerM];
  return { ...camera, x: camera.x - rightM * cos - upM * sin, y: camera.y + rightM * sin - upM * cos };
}

/** What lies under the given pixel stays there. */
export function zoomed(view, by, xPx = view.middleX, yPx = view.middleY) {
  const factor = clamp(by, ZOOM.least / view.camera.zoom, (ZOOM.mostPxPerM * view.unit) / view.pxPerM);
  const share = 1 / factor - 1;
  return { ...panned(view, (xPx - view.middleX) * share, (yPx - view.middleY) * share), zoom: view.camera.zoom * factor };
}
