// Keeps the canvas in step with Plotly's axes. gestures.js takes the pointer and the keys.
import { focusOnFound } from "./found.js";
import { paintMarkers } from "./markers.js";
import { freshPen, labeller } from "./paint.js";
import { keepZones, stationAt } from "./places.js";
import { roadScene } from "./roads/scene.js";
import { paintScene, scene } from "./scene.js";

const MARGIN_PX = { side: 24, top: 64, bottom: 24 }; // clear of the controls, and of the legend above its own height
const GLIDE_FRAME_MS = 30;

let requested = false;
let paintedMs = 0;
let frameMs = GLIDE_FRAME_MS;

export function currentPlot() {
  const plot = document.querySelector(".stage .plan .js-plotly-plot");
  return plot?._fullLayout?.xaxis?._length ? plot : null;
}

const liveFloor = () => document.getElementById("floor")?.value;

const markerScene = { paint: paintMarkers };
const floorScene = {
  paint: (pen, view, plot, nowMs) => paintScene(pen, view, liveFloor(), nowMs),
  zonesOn: liveFloor,
  gliding: () => scene.gliding,
  focus: (view, isFitted) => focusOnFound(view, liveFloor(), isFitted),
  pick: (view, point) => ({ station: stationAt(view, liveFloor(), point) }),
};

const comingScene = { paint: () => [] };

/**
 * `stage(..., scene="name")` has the default export of name/scene.js, which is fetched when it is first shown.
 *
 * paint(pen, view, plot, nowMs)  Returns the symbols that want a name. All else is optional.
 * zonesOn()                      The floor whose zones lie under that.
 * pick(view, point)              What a click means, beside its x and y.
 * bounds(plot)                   What to fit, if not the figure's own bounds.
 * focus(view, isFitted)          Where to look instead, as x, y and pxPerM. The event "pan" tells that the user has.
 * gliding(), frameMs()           Whether to paint again at once, and how soon.
 * ignoresFrames()                Whether the live feed's next frame would change nothing.
 * press(view, point, event)      True takes the gesture: the plan does not pan, and there is no click.
 * move(view, point, event)       During a taken gesture, and while the pointer hovers over the plan.
 * release(view, point, event)    Ends a taken gesture, as cancel() does if the browser or a pinch takes it.
 *
 * Points are in metres. The event "redraw" has the scene painted again.
 */
const namedScenes = new Map();

function namedScene(name) {
  if (!namedScenes.has(name)) {
    namedScenes.set(name, comingScene);
    import(`./${name}/scene.js`).then((module) => namedScenes.set(name, module.default)).then(redraw);
  }
  return namedScenes.get(name);
}

export function sceneOf(plot) {
  const name = plot.closest(".stage").dataset.scene;
  if (name) return namedScene(name);
  if (plot.closest(".roads")) return roadScene;
  return liveFloor() === undefined ? markerScene : floorScene;
}

const boundsOf = (plot) => sceneOf(plot).bounds?.(plot) ?? plot.layout.meta?.bounds ?? null;

const hasFigure = (plot) => sceneOf(plot) !== comingScene && Boolean(plot.layout.meta ?? sceneOf(plot).bounds);

/** Plotly has no public way to ask for the ranges in the middle of a drag. */
export function viewOf(plot) {
  const { xaxis, yaxis, width, height } = plot._fullLayout;
  const [[left, right], [bottom, top]] = [xaxis.range, yaxis.range];
  const pxPerM = width / (right - left);
  return {
    width,
    height,
    pxPerM,
    dots: devicePixelRatio, // slow to ask for thousands of times
    bounds: [left, bottom, right, top],
    unit: parseFloat(getComputedStyle(document.documentElement).fontSize) / 16,
    x: (x) => (x - left) * pxPerM,
    y: (y) => (top - y) * pxPerM,
    metres: (xPx, yPx) => ({ x: left + xPx / pxPerM, y: top - yPx / pxPerM }),
    shows: (x, y) => x >= left && x <= right && y >= bottom && y <= top,
  };
}

export function lookAt(plot, x, y, pxPerM) {
  plot.steered = true;
  const [halfX, halfY] = [plot._fullLayout.width / 2 / pxPerM, plot._fullLayout.height / 2 / pxPerM];
  Plotly.relayout(plot, { "xaxis.range": [x - halfX, x + halfX], "yaxis.range": [y - halfY, y + halfY] });
}

export function fit(plot) {
  const [leastX, leastY, greatestX, greatestY] = boundsOf(plot) ?? [0, 0, 20, 10];
  const { width, height, unit } = viewOf(plot);
  const legendPx = plot.closest(".stage").querySelector(".legend").offsetHeight;
  const [topPx, bottomPx] = [MARGIN_PX.top * unit, MARGIN_PX.bottom * unit + legendPx];
  const pxPerM = Math.min(
    (width - 2 * MARGIN_PX.side * unit) / (greatestX - leastX),
    Math.max(height - topPx - bottomPx, height / 3) / (greatestY - leastY),
  );
  lookAt(plot, (leastX + greatestX) / 2, (leastY + greatestY - (bottomPx - topPx) / pxPerM) / 2, pxPerM);
  plot.steered = false;
}

/** Other bounds are always fitted. A resized window is, unless the operator has chosen a view. */
function keepFitted(plot) {
  if (!hasFigure(plot)) return void (plot.fittedTo = ""); // each fitting has Plotly draw twice
  const bounds = JSON.stringify(boundsOf(plot));
  const size = `${plot._fullLayout.width} ${plot._fullLayout.height}`;
  if (plot.fittedTo !== bounds || (plot.fittedSize !== size && !plot.steered)) fit(plot);
  Object.assign(plot, { fittedTo: bounds, fittedSize: size });
}

/** Until then the axes are those of an empty figure or of another floor, and a click would land anywhere. */
export function takesClicks(plot) {
  return hasFigure(plot) && plot.fittedTo === JSON.stringify(boundsOf(plot));
}

export function bringIntoView(x, y) {
  const plot = currentPlot();
  if (plot && !viewOf(plot).shows(x, y)) lookAt(plot, x, y, viewOf(plot).pxPerM);
}

function showScale(stage, view) {
  const longestM = (110 * view.unit) / view.pxPerM;
  const decade = 10 ** Math.floor(Math.log10(longestM));
  const lengthM = decade * [5, 2, 1].find((step) => step * decade <= longestM);
  const bar = stage.querySelector(".scale-bar");
  const width = `${Math.round(lengthM * view.pxPerM)}px`;
  const text = lengthM < 1000 ? `${+lengthM.toPrecision(1)} m` : `${lengthM / 1000} km`;
  if (bar.style.width !== width) bar.style.width = width;
  if (bar.textContent !== text) bar.textContent = text;
}

function draw(nowMs) {
  requested = false;
  const plot = currentPlot();
  if (!plot) return;
  const stage = plot.closest(".stage");
  if (plot.fittedTo === undefined) {
    for (const event of ["plotly_afterplot", "plotly_relayouting"]) plot.on(event, redraw);
    plot.on("plotly_relayouting", () => (plot.steered = true));
  }
  keepFitted(plot);
  const focus = sceneOf(plot).focus?.(viewOf(plot), !plot.steered);
  if (focus) lookAt(plot, focus.x, focus.y, focus.pxPerM);

  const view = viewOf(plot);
  keepZones(stage.querySelector(".zones-layer canvas"), view, sceneOf(plot).zonesOn?.());
  const pen = freshPen(stage.querySelector(":scope > canvas"), view);
  const symbols = sceneOf(plot).paint(pen, view, plot, nowMs);
  const write = labeller(pen, view, symbols);
  for (const { text, x, y, size, quiet } of symbols) {
    const sides = size ? [-1, 1] : [0, -1, 1];
    if (text) sides.some((side) => write(text, x, y + side * (size + 12 * view.unit), { strong: !quiet, halo: true }));
  }
  const named = new Set(symbols.map(({ name, text }) => (name ?? text)?.toLowerCase()));
  for (const [text, x, y] of plot.layout.meta?.labels ?? []) {
    if (!named.has(text.toLowerCase())) write(text, view.x(x), view.y(y));
  }
  showScale(stage, view);
  paintedMs = nowMs;
  frameMs = sceneOf(plot).frameMs?.() ?? GLIDE_FRAME_MS;
  if (sceneOf(plot).gliding?.()) requestAnimationFrame(glide);
}

function glide(nowMs) {
  if (requested || paintedMs === nowMs || document.body.classList.contains("lost")) return;
  if (nowMs - paintedMs >= frameMs) draw(nowMs);
  else requestAnimationFrame(glide);
}

export function redraw() {
  if (!requested) requestAnimationFrame(draw);
  requested = true;
}

for (const event of ["redraw", "route-preview"]) addEventListener(event, redraw);
addEventListener("frame", () => {
  const plot = currentPlot();
  if (plot?.fittedTo === undefined || !sceneOf(plot).ignoresFrames?.()) redraw();
});
