// The Editor page's buttons, list and keys.
import { element, icon } from "../tables/grid.js";
import { clearFields, fieldsTyped, fillForm } from "./form.js";
import { gridM, shifted } from "./geometry.js";
import { cancel, finish } from "./pointer.js";
import { cornersOf, editor, part, redraw, select, update } from "./state.js";
import { add, change, redo, refresh, selectDrawingWall, steps, undo } from "./steps.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const FINEST_NUDGE_M = 0.01;
const NUDGES_END_MS = 400;
const ICONS = { good: "check-circle", warning: "exclamation-triangle", danger: "x-octagon" };

let nudging = null;
let listed = { list: null, key: null, entries: [] };

/** Called when the page opens, and when the floor or something on it has changed. */
export function show(floor, kinds) {
  if (!part("side")) return;
  const opened = floor !== editor.floor || listed.list !== part("list");
  update({ floor, kinds, ...(opened && { entries: [], selected: null, tool: "select", draft: [], holding: false }) });
  refresh();
}

function fillList() {
  const title = ({ saved }) => saved.name || `${editor.kinds[saved.kind].words} at ${saved.points[0].join(", ")}`;
  const entries = editor.entries.filter(({ saved }) => saved);
  const key = entries.map((entry) => `${entry.saved.kind} ${title(entry)}`).join("\n");
  if (key !== listed.key || listed.list !== part("list")) {
    const options = entries.map((entry, index) => ({ kind: entry.saved.kind, option: new Option(title(entry), index) }));
    const groups = Object.entries(Object.groupBy(options, ({ kind }) => kind)).map(([kind, own]) =>
      element("optgroup", { label: editor.kinds[kind].words }, ...own.map(({ option }) => option)),
    );
    part("list").replaceChildren(new Option(entries.length ? "Nothing" : "Nothing is drawn yet", -1), ...groups);
  }
  listed = { list: part("list"), key, entries };
  part("list").value = entries.indexOf(editor.selected);
}

addEventListener("editor-change", () => {
  if (!part("side")) return;
  for (const button of part("side").querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === editor.tool;
  for (const [name, list, verb] of [["undo", steps.done, "Undo"], ["redo", steps.undone, "Redo"]]) {
    const words = list.at(-1)?.words.replace("undid: ", "");
    Object.assign(part(name), { ariaDisabled: !words, title: words ? `${verb}: ${words}` : `Nothing to ${name}` });
  }
  fillList();
  fillForm();
});

addEventListener("editor-say", ({ detail: { tone, text } }) => {
  part("said")?.replaceChildren(element("div", { className: `notice ${tone}` }, icon(ICONS[tone]), element("div", {}, text)));
});

addEventListener("editor-added", () => part("side") && !editor.selected && clearFields("name", "points", "outline"));

function apply() {
  const fields = fieldsTyped();
  if (editor.selected) return Object.keys(fields).length && change(editor.selected, fields);
  if (editor.tool === "select") return selectDrawingWall({ at: fields.points ?? "" });
  if (editor.draft.length) return finish(editor.draft);
  add(fields).then((added) => added && dispatchEvent(new Event("editor-added")));
}

function remove() {
  if (editor.draft.length) update({ draft: editor.draft.slice(0, -1) });
  else if (editor.selected) change(editor.selected, null);
}

function escape() {
  cancel();
  if (editor.draft.length) update({ draft: [] });
  else select(null);
}

/** A run of arrow keys is one edit. */
function nudge([east, north], steps) {
  const entry = editor.selected;
  const stepM = steps * (gridM() || FINEST_NUDGE_M);
  entry.shown = { ...entry.shown, ...shifted(entry.shown, [east * stepM, north * stepM]) };
  clearTimeout(nudging?.timer);
  nudging = { entry, timer: setTimeout(endNudges, NUDGES_END_MS) };
  editor.holding = true;
  redraw();
}

function endNudges() {
  if (!nudging) return;
  const { entry, timer } = nudging;
  clearTimeout(timer);
  [nudging, editor.holding] = [null, false];
  change(entry, { points: entry.shown.points, outline: entry.shown.outline });
}

function actionOf({ key, target, ctrlKey, metaKey, shiftKey }) {
  if (target.matches("input, textarea")) {
    const submits = key === "Enter" && target.closest("#editor-fields") && (target.matches("input") || ctrlKey || metaKey);
    return submits ? apply : null;
  }
  if (ctrlKey || metaKey) return { z: shiftKey ? redo : undo, y: redo }[key.toLowerCase()];
  if (key === "Escape") return escape;
  if (!target.matches(".stage")) return null;
  if (key in ARROWS && editor.selected) return () => nudge(ARROWS[key], shiftKey ? 10 : 1);
  return { Delete: remove, Backspace: remove, Enter: editor.draft.length ? apply : null }[key];
}

// Before the stage, whose arrow keys would pan the plan.
addEventListener(
  "keydown",
  (event) => {
    if (!(event.key in ARROWS) && event.key !== "Shift") endNudges();
    const action = part("side") && actionOf(event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  },
  { capture: true },
);
document.addEventListener("pointerdown", endNudges, { capture: true });

addEventListener("click", ({ target }) => {
  const button = target.closest?.("#editor-side button");
  if (button?.dataset.tool) update({ tool: button.dataset.tool, selected: null, draft: [], aim: null });
  else ({ "editor-undo": undo, "editor-redo": redo, "editor-apply": apply, "editor-remove": remove })[button?.id]?.();
});

addEventListener("change", ({ target }) => {
  if (target !== part("list")) return;
  select(listed.entries[target.value] ?? null);
  const [corner] = editor.selected ? cornersOf(editor.selected.shown) : [];
  if (corner) dispatchEvent(new CustomEvent("bring-into-view", { detail: corner }));
});
