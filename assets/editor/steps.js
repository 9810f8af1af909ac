// Sends edits one at a time, shows each before the twin has answered, and keeps this tab's own undo and redo.
import { editor, part, select, update } from "./state.js";

const ROUTES = "./api/v1/editor";
const STEPS_KEPT = 100;

export const steps = { done: [], undone: [] };

let queue = Promise.resolve();
let waiting = 0;
let knownConcerns = [];

const identity = ({ kind, id, name }) => `${kind} ${id || name}`;
const say = (tone, text) => dispatchEvent(new CustomEvent("editor-say", { detail: { tone, text } }));

async function ask(route, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${ROUTES}/${route}`, options).catch(() => {
    throw new Error("The twin did not answer. Check the connection, and whether the edit was made.");
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

/** Resolves to whether the work succeeded. Whatever came of it, the page then shows what the twin has. */
function inTurn(work) {
  waiting++;
  part("side")?.setAttribute("aria-busy", "true");
  const outcome = queue.then(work).then(() => true, (error) => (say("danger", error.message), false));
  queue = outcome.then(async () => {
    if (waiting === 1) await load().catch(() => {}); // the header tells of a lost connection
    if (--waiting === 0) part("side")?.setAttribute("aria-busy", "false");
  });
  return outcome;
}

async function load() {
  const { floor } = editor;
  const { things, concerns } = await ask(`things?${new URLSearchParams({ floor })}`);
  if (waiting > 1 || editor.holding || floor !== editor.floor) return;
  knownConcerns = concerns;
  const entries = things.map((thing) => ({ saved: thing, shown: thing }));
  let { selected } = editor;
  if (selected?.saved?.kind === "drawing-wall") entries.push(Object.assign(selected, { shown: selected.saved }));
  else selected = entries.find(({ saved }) => selected?.saved && identity(saved) === identity(selected.saved)) ?? null;
  update({ entries, selected });
}

export const refresh = () => waiting > 1 || inTurn(() => {});

function note(step, list) {
  list.push(step);
  list.splice(0, list.length - STEPS_KEPT);
  const words = `${step.words[0].toUpperCase()}${step.words.slice(1)}.`;
  const news = step.concerns.find((concern) => !knownConcerns.includes(concern));
  say(news ? "warning" : "good", news ? `${words} ${news}` : words);
  if (part("side")) window.dash_clientside.set_props("editor-edited", { data: step.step });
}

/** Without `fields` it is removed. They are laid over the thing when its turn comes, as it may be changing. */
export function change(entry, fields) {
  const isNew = !entry.saved && !editor.entries.includes(entry);
  if (isNew) editor.entries.push(entry);
  if (!fields) update({ entries: editor.entries.filter((each) => each !== entry), selected: null });
  return inTurn(async () => {
    if (!isNew && !entry.saved) return; // it was refused meanwhile
    const step = await ask("steps", { was: entry.saved, now: fields && { ...entry.saved, ...fields } });
    entry.saved = step.changes.at(-1).now;
    steps.undone.length = 0;
    note(step, steps.done);
  });
}

/** `sketch` is shown until the twin has completed the thing. */
export function add(fields, sketch = {}) {
  const thing = { kind: editor.tool, floor: editor.floor };
  const shown = { ...thing, name: "", points: [], outline: [], thickness_m: 0.2, ...sketch };
  return change({ saved: null, shown }, { ...thing, ...fields, ...sketch });
}

/** A step that the twin refuses is dropped, or it would bar the way to the earlier ones. */
function takeBack(from, to) {
  return inTurn(async () => {
    if (!from.length) return;
    try {
      note(await ask(`steps/${from.at(-1).step}/undo`, {}), to);
      from.pop();
    } catch (error) {
      if (error.status) from.pop();
      throw error;
    }
  });
}

export const undo = () => takeBack(steps.done, steps.undone);
export const redo = () => takeBack(steps.undone, steps.done);

/** A click on bare floor only clears the selection, so it `mayMiss`. */
export function selectDrawingWall(spot, mayMiss = false) {
  return inTurn(async () => {
    const query = new URLSearchParams({ floor: editor.floor, ...spot });
    const wall = await ask(`wall?${query}`).catch((error) => (mayMiss && error.status ? null : Promise.reject(error)));
    if (!wall || editor.selected || editor.tool !== "select") return;
    editor.entries.push({ saved: wall, shown: wall });
    select(editor.entries.at(-1));
  });
}
