// The kiosk's stage shows the scene of the Floor, Radio or Roads page, as its figure's `meta` says.
import { paintMarkers } from "../markers.js";
import { roadScene } from "../roads/scene.js";
import { paintScene, scene } from "../scene.js";
import "./tour.js";

const meta = () => document.querySelector(".kiosk .js-plotly-plot")?.layout?.meta ?? {};
const onRoads = () => meta().stop === "roads";

function paint(pen, view, plot, nowMs) {
  const [{ stop, floor }, kiosk] = [meta(), plot.closest(".kiosk")];
  if (!stop) return [];
  if (kiosk.dataset.at !== stop) {
    kiosk.dataset.at = stop;
    kiosk.classList.toggle("roads", stop === "roads"); // which also has the feed send the roads
  }
  if (stop === "roads") return roadScene.paint(pen, view, plot, nowMs);
  if (stop === "radio") return paintMarkers(pen, view, plot);
  // Type this large leaves room only for the names that the stop is about. A machine's symbol has a `name`.
  const matters = (symbol) => (stop === "production" ? symbol.name : !symbol.quiet);
  return paintScene(pen, view, floor, nowMs).map((each) => ({ ...each, quiet: false, text: matters(each) ? each.text : "" }));
}

/** The touch is marked at once, as the answer may take a moment. */
function pick(view, { x, y }) {
  if (!document.querySelector(".kiosk-invite") || document.body.classList.contains("lost")) return;
  const [point, { floor }] = [[x, y], meta()];
  dispatchEvent(new CustomEvent("route-preview", { detail: { floor, marks: [{ text: "", point }] } }));
  window.dash_clientside.set_props("kiosk-touch", { data: { point, floor, ms: performance.now() } });
}

export default {
  paint,
  pick,
  zonesOn: () => (["roads", "radio"].includes(meta().stop) ? undefined : meta().floor),
  bounds: () => (onRoads() ? roadScene.bounds() : null),
  gliding: () => (onRoads() ? roadScene.gliding() : meta().stop !== "radio" && scene.gliding),
  frameMs: () => (onRoads() ? roadScene.frameMs() : null),
};
