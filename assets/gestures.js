// Turns clicks, taps, drags, buttons and keys on the plan into actions.
import { carry, carrying, pickUp, putBack } from "./markers.js";
import { watchPinches } from "./pinch.js";
import { bringIntoView, currentPlot, fit, lookAt, redraw, sceneOf, takesClicks, viewOf } from "./stage.js";

const CLICK_SLOP_PX = 6;
const ZOOM_STEP = 1.6;
const PAN_STEP_PX = 80;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": "in", "=": "in", "-": "out", 0: "fit" };

let pressed = null;
let taken = false; // the scene has the gesture under way

const tellOfPan = () => dispatchEvent(new Event("pan"));

// Plotly's own click can carry an earlier pointer position, so the position is taken from the event.
function pointOf(plot, { clientX, clientY }) {
  const box = plot.getBoundingClientRect();
  return viewOf(plot).metres(clientX - box.left, clientY - box.top);
}

const storeOf = (plot, action) => `${plot.closest(".plan").id}-${action}`;

const tell = (plot, what, event) => sceneOf(plot)[what]?.(viewOf(plot), pointOf(plot, event), event);

function press(event) {
  const plot = currentPlot();
  if (taken) cancel();
  const counts = plot?.contains(event.target) && event.isPrimary && event.button === 0 && takesClicks(plot);
  pressed = counts ? event : null;
  if (!pressed) return;
  // Plotly would leave the focus in a field, and what was typed there would not count yet.
  if (document.activeElement.matches("input")) document.activeElement.blur();
  taken = Boolean(tell(plot, "press", event));
  if (taken) pressed = null;
  else pickUp(plot, viewOf(plot), pointOf(plot, event));
}

function move(event) {
  const plot = currentPlot();
  if (pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > CLICK_SLOP_PX) {
    pressed = null;
    tellOfPan();
  }
  if (carrying() && !pressed) dragTo(event, false);
  else if (plot && (taken || (!event.buttons && plot.contains(event.target)))) tell(plot, "move", event);
}

function release(event) {
  const plot = currentPlot();
  if (taken) {
    if (plot) tell(plot, "release", event);
  } else if (carrying()) {
    if (pressed) putBack();
    else dragTo(event, true);
  } else if (pressed && plot) {
    const point = pointOf(plot, pressed);
    const data = { ...point, ...sceneOf(plot).pick?.(viewOf(plot), point), timeStamp: event.timeStamp };
    window.dash_clientside.set_props(storeOf(plot, "click"), { data });
  }
  [pressed, taken] = [null, false];
}

function cancel() {
  const plot = currentPlot();
  if (taken && plot) sceneOf(plot).cancel?.();
  taken = false;
  putBack();
}

function dragTo(event, dropped) {
  const plot = currentPlot();
  carry(plot, storeOf(plot, "drag"), pointOf(plot, event), dropped);
  redraw();
}

addEventListener("pointerdown", press, { capture: true });
addEventListener("pointermove", move);
addEventListener("pointerup", release);
addEventListener("pointercancel", cancel);
// Plotly would pan the plan under what is being carried.
for (const type of ["mousedown", "touchstart"]) {
  addEventListener(type, (event) => (taken || carrying()) && event.stopPropagation(), { capture: true });
}

function zoom(way) {
  const plot = currentPlot();
  if (!way || !plot) return;
  if (way === "fit") {
    tellOfPan();
    return fit(plot);
  }
  const view = viewOf(plot);
  const { x, y } = view.metres(view.width / 2, view.height / 2);
  lookAt(plot, x, y, view.pxPerM * (way === "in" ? ZOOM_STEP : 1 / ZOOM_STEP));
}

addEventListener("click", ({ target }) => zoom(target.closest?.("[data-zoom]")?.dataset.zoom));
addEventListener("bring-into-view", ({ detail: [x, y] }) => bringIntoView(x, y));

// What lay between the fingers when they landed stays between them.
watchPinches(currentPlot, (plot, landed) => {
  tellOfPan();
  const [{ width, height, pxPerM }, held] = [viewOf(plot), pointOf(plot, landed)];
  return ({ clientX, clientY, spreadPx }) => {
    const [box, scale] = [plot.getBoundingClientRect(), (pxPerM * spreadPx) / landed.spreadPx];
    const [rightPx, downPx] = [clientX - box.left - width / 2, clientY - box.top - height / 2];
    lookAt(plot, held.x - rightPx / scale, held.y + downPx / scale, scale);
  };
});

addEventListener("keydown", (event) => {
  const [step, plot] = [ARROWS[event.key], currentPlot()];
  if (!plot || !event.target.matches(".stage") || event.ctrlKey || event.metaKey) return;
  if (!step) return zoom(ZOOM_KEYS[event.key]);
  event.preventDefault();
  tellOfPan();
  const view = viewOf(plot);
  const { x, y } = view.metres(view.width / 2 + step[0] * PAN_STEP_PX, view.height / 2 + step[1] * PAN_STEP_PX);
  lookAt(plot, x, y, view.pxPerM);
});
