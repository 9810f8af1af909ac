// Has Dash look again at what the open page shows. Dash would weigh the callbacks of every page, make a request
// for each of this one's, and consult every component about each answer. So one request first asks which of them
// would change anything (see layouts/pulses.py), and Dash hears of the pulse only for those.
import { aiming } from "./rows.js";

// A busy fleet changes with every frame, so changes are followed closely only after the operator's click.
const PULSE_MS = { afterClick: 200, changed: 1000, unchanged: 2000, aiming: 5000 };
const AFTER_CLICK_MS = 2000;
const ANSWER_WITHIN_MS = 30_000;

let pulsed = { revision: null, ms: -Infinity };
let clickedMs = -Infinity;
let isAsking = false;
let everyListener = null;

addEventListener("click", ({ timeStamp }) => (clickedMs = timeStamp));

const dash = () => window.dash_stores?.[0].getState();

/** Firing a callback again before it has answered would only make Dash discard the answer. */
export const callbackUnderWay = () => dash()?.isLoading ?? true;

/** The ids on the page that a callback's input, state or output names. Of the wildcards, ALL is known. */
function idsOf({ id }) {
  const { strs, objs } = dash().paths;
  if (typeof id === "string") return id in strs ? [id] : [];
  const keys = Object.keys(id).sort();
  const present = (objs[keys] ?? []).map(({ values }) => Object.fromEntries(keys.map((key, at) => [key, values[at]])));
  return present.filter((each) => keys.every((key) => id[key].wild || id[key] === each[key]));
}

const isList = ({ id }) => typeof id !== "string" && Object.values(id).some((part) => part.wild);

function isOnPage({ inputs, state, outputs }) {
  const isThere = (end) => idsOf(end).length > 0;
  return outputs.some(isThere) && [...inputs, ...state, ...outputs].every((end) => isList(end) || isThere(end));
}

/** As Dash would send it. */
function callOf({ output, outputs, inputs, state }, beat) {
  const named = (id, property) => ({ id, property });
  const valued = (id, property) => {
    return { id, property, value: id === "pulse" ? beat : window.dash_component_api.getLayout(id).props[property] };
  };
  const told = (ends, tell) => ends.map((end) => {
    const each = idsOf(end).map((id) => tell(id, end.property));
    return isList(end) ? each : each[0];
  });
  const targets = told(outputs, named);
  return { output, outputs: output.startsWith("..") ? targets : targets[0], inputs: told(inputs, valued), state: told(state, valued) };
}

async function thoseThatChange(callbacks, beat) {
  const answer = await fetch("./_dash-update-component", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ changedPropIds: ["pulse.data"], calls: callbacks.map((each) => callOf(each, beat)) }),
    signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
  }).then((reply) => reply.json()).catch(() => ({}));
  return callbacks.filter((_, index) => answer.changes?.[index]);
}

function tellDash(callbacks, beat) {
  const { graphs, history } = dash();
  graphs.inputMap.pulse.data = callbacks;
  history.past.length = 0; // Dash keeps every change for an undo that is not offered, and a kiosk runs for months
  window.dash_clientside.set_props("pulse", { data: beat });
}

/** Called with each frame's revision. */
export async function pulse(revision) {
  const nowMs = performance.now();
  const isAfterClick = nowMs - clickedMs < AFTER_CLICK_MS;
  const pace = aiming() ? "aiming" : revision === pulsed.revision ? "unchanged" : isAfterClick ? "afterClick" : "changed";
  if (nowMs - pulsed.ms < PULSE_MS[pace] || isAsking || callbackUnderWay() || document.hidden) return;
  everyListener ??= dash().graphs.inputMap?.pulse.data;
  if (!everyListener) return;
  pulsed = { revision, ms: nowMs };
  dispatchEvent(new Event("before-pulse"));

  // Viewers share answers to the same call. One who has just clicked must not get one from before that.
  const beat = isAfterClick ? revision : 0;
  isAsking = true;
  const changing = await thoseThatChange(everyListener.filter(isOnPage), beat).finally(() => (isAsking = false));
  if (!changing.length) return;
  if (callbackUnderWay()) pulsed.ms = -Infinity; // asks again as soon as that has ended
  else tellDash(changing.filter(isOnPage), beat);
}
