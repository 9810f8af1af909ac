// Mouse, fingers, keys and buttons move the camera.
import { panned, turned, zoomed } from "./camera.js";

const TURN_PER_PX = 0.006;
const ZOOM_PER_WHEEL_PX = 0.0015;
const WHEEL_LINE_PX = 40;
const STEP = { turn: Math.PI / 12, tilt: Math.PI / 24, panPx: 80, zoom: 1.4 };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = { "+": "in", "=": "in", "-": "out", 0: "reset" };
const MOVES = {
  left: (view) => turned(view, STEP.turn, 0),
  right: (view) => turned(view, -STEP.turn, 0),
  in: (view) => zoomed(view, STEP.zoom),
  out: (view) => zoomed(view, 1 / STEP.zoom),
  reset: () => null,
};

/** `steer(move)` makes `move(view)` the camera, or the first camera for null. */
export function watchSteering(stage, steer) {
  const [canvas, pointers] = [stage.querySelector(".solid-live"), new Map()];

  function drag(event) {
    const [was, x, y] = [pointers.get(event.pointerId), event.offsetX, event.offsetY];
    if (!was) return;
    const other = [...pointers.values()].find((pointer) => pointer !== was);
    pointers.set(event.pointerId, { x, y });
    if (other) {
      const spread = (finger) => Math.max(1, Math.hypot(finger.x - other.x, finger.y - other.y));
      steer((view) => panned(view, (x - was.x) / 2, (y - was.y) / 2));
      steer((view) => zoomed(view, spread({ x, y }) / spread(was), (x + other.x) / 2, (y + other.y) / 2));
    } else if (event.shiftKey || event.buttons > 1) steer((view) => panned(view, x - was.x, y - was.y));
    else steer((view) => turned(view, ((x - was.x) * TURN_PER_PX) / view.unit, ((y - was.y) * TURN_PER_PX) / view.unit));
  }

  canvas.onpointerdown = ({ pointerId, offsetX, offsetY }) => {
    canvas.setPointerCapture(pointerId);
    pointers.set(pointerId, { x: offsetX, y: offsetY });
  };
  canvas.onpointermove = drag;
  canvas.onlostpointercapture = ({ pointerId }) => pointers.delete(pointerId);
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onwheel = (event) => {
    event.preventDefault();
    const byPx = event.deltaY * (event.deltaMode ? WHEEL_LINE_PX : 1);
    steer((view) => zoomed(view, Math.exp(-byPx * ZOOM_PER_WHEEL_PX), event.offsetX, event.offsetY));
  };
  for (const button of stage.querySelectorAll("[data-move]")) button.onclick = () => steer(MOVES[button.dataset.move]);
  stage.onkeydown = (event) => {
    if (event.target !== stage || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in KEYS) steer(MOVES[KEYS[event.key]]);
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [right, down] = ARROWS[event.key];
    if (event.shiftKey) steer((view) => panned(view, -right * STEP.panPx, -down * STEP.panPx));
    else steer((view) => turned(view, -right * STEP.turn, -down * STEP.tilt));
  };
}
