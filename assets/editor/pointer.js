// Mouse and finger: selecting, dragging and drawing.
import { distance, entriesAt, gridM, onGrid, rectangle, reshaped, shifted, snapped } from "./geometry.js";
import { fieldsTyped } from "./form.js";
import { cornersOf, editor, part, redraw, select, update } from "./state.js";
import { add, change, refresh, selectDrawingWall } from "./steps.js";

const REACH_PX = { mouse: 10, pen: 12, touch: 20 };
const DRAG_PX = 6;

let gesture = null;
let reachM = 0;

const gestureOf = (kind) => editor.kinds[kind].gesture;

/** Only the corners of shapes snap to walls. Alt turns snapping off. */
function aimed(point, event, { entry, corner } = {}) {
  if (event.altKey) return onGrid(point, 0);
  const isSpot = entry ? corner === 0 && entry.shown.points.length === 1 : gestureOf(editor.tool) === "spot";
  if (isSpot) return onGrid(point, gridM());
  const neighbours = entry ? cornersOf(entry.shown).filter((_, index) => index !== corner) : editor.draft;
  return snapped(point, reachM, entry?.shown.outline.length === 4 ? [] : neighbours, entry);
}

function measure(view, event) {
  reachM = ((REACH_PX[event.pointerType] ?? REACH_PX.mouse) * view.unit) / view.pxPerM;
}

export function press(view, { x, y }, event) {
  measure(view, event);
  part("plan").closest(".stage").focus({ preventScroll: true });
  const from = [x, y];
  if (editor.tool !== "select") return (gesture = { from, start: aimed(from, event) });
  const touched = entriesAt(from, reachM);
  const wasSelected = touched.includes(editor.selected) && (touched[0] === editor.selected || !touched[0].shown.points.length);
  const corner = editor.selected ? cornersOf(editor.selected.shown).findIndex((each) => distance(each, from) <= reachM) : -1;
  // A zone may fill the screen, and must not keep the plan from panning until it is selected.
  const entry = corner >= 0 || wasSelected ? editor.selected : touched.find(({ shown }) => shown.points.length);
  if (!entry) return false;
  const next = entry === editor.selected ? touched[(touched.indexOf(entry) + 1) % touched.length] : entry;
  gesture = { from, entry, corner: cornersOf(entry.shown).length === 1 ? 0 : corner, before: entry.shown, next };
  editor.holding = true;
  select(entry);
  return true;
}

export function move(view, { x, y }, event) {
  measure(view, event);
  const point = [x, y];
  if (gesture) gesture.dragged ||= distance(gesture.from, point) * view.pxPerM > DRAG_PX;
  if (editor.tool !== "select") {
    if (gesture?.dragged && !editor.draft.length) [editor.draft, gesture.spans] = [[gesture.start], true];
    editor.aim = aimed(point, event);
  } else if (gesture?.dragged) {
    const { entry, before, corner, from } = gesture;
    const way = onGrid([x - from[0], y - from[1]], event.altKey ? 0 : gridM());
    const shape = corner < 0 ? shifted(before, way) : reshaped(before, corner, aimed(point, event, gesture));
    entry.shown = { ...before, ...shape };
  } else return;
  redraw();
}

export function release(view, { x, y }, event) {
  const ended = gesture;
  [gesture, editor.holding] = [null, false];
  if (!ended) return;
  if (!ended.entry) return place(aimed([x, y], event), ended.spans);
  const { points, outline } = ended.entry.shown;
  if (JSON.stringify(cornersOf(ended.before)) !== JSON.stringify([...points, ...outline])) {
    return change(ended.entry, { points, outline });
  }
  if (!ended.dragged) select(ended.next); // another click reaches what lies beneath
  refresh();
}

export function cancel() {
  if (gesture?.entry) gesture.entry.shown = gesture.before;
  if (gesture?.spans) editor.draft = [];
  gesture = null;
  update({ holding: false, aim: null });
}

/** A click that no gesture took. */
export function pick(view, point) {
  select(entriesAt([point.x, point.y], reachM)[0] ?? null);
  if (!editor.selected) selectDrawingWall({ at: `${point.x}, ${point.y}`, within_m: reachM }, true);
}

function place(point, spans) {
  const { draft, tool } = editor;
  const repeats = (corner) => corner && distance(corner, point) <= reachM / 2;
  if (gestureOf(tool) === "spot") return finish([point]);
  if (spans) return finish([...draft, point]);
  if (gestureOf(tool) === "spot or span") return finish([point]);
  if (repeats(draft.at(-1))) return draft.length > 1 && finish(draft);
  if (draft.length > 2 && repeats(draft[0])) return finish(tool === "wall" ? [...draft, draft[0]] : draft);
  update({ draft: [...draft, point], aim: null });
}

/** The shape that these corners give the chosen tool's thing. */
export function sketchOf(corners) {
  const { fields } = editor.kinds[editor.tool];
  if (!fields.includes("outline") || (fields.includes("points") && corners.length === 1)) return { points: corners, outline: [] };
  return { points: [], outline: corners.length === 2 ? rectangle(...corners) : corners };
}

export function finish(corners) {
  const [fields, sketch] = [fieldsTyped(), sketchOf(corners)];
  update({ draft: [], aim: null });
  add(fields, sketch).then((added) => added && dispatchEvent(new Event("editor-added")));
}
