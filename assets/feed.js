// Receives frames (see app/frames.py), keeps only the newest, and tells Dash when to look again.
import { aiming } from "./rows.js";
import { io } from "./vendor/socket.io.esm.min.js";

const COLUMNS = ["x", "y", "radius", "heading", "age", "level", "kind"];
// A busy fleet changes with every frame, so changes are followed closely only after the operator's click.
const PULSE_MS = { afterClick: 200, changed: 1000, unchanged: 2000, aiming: 5000 };
const AFTER_CLICK_MS = 2000;
const LOST_AFTER_MS = 3000;
const RETRY_MS = 5000;

/** `assets` holds a typed array for each of COLUMNS. x and y count from `origin`. */
export const live = { roster: null, assets: null, origin: [0, 0], lines: [], receivedMs: 0 };

let pulsed = { revision: null, ms: -Infinity };
let clickedMs = -Infinity;

addEventListener("click", ({ timeStamp }) => (clickedMs = timeStamp));

function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Float32Array(bytes.buffer);
}

function linesOf({ lines, corners, origin }) {
  const xy = unpack(corners);
  let read = 0;
  const nextCorner = () => [xy[read++] + origin[0], xy[read++] + origin[1]];
  return lines.map(([style, floor, length, endsAtGoal]) => {
    return { style, floor, endsAtGoal, points: Array.from({ length }, nextCorner) };
  });
}

function receive(frame) {
  const numbers = unpack(frame.columns);
  const count = numbers.length / COLUMNS.length;
  live.roster = frame.roster ?? live.roster;
  live.assets = Object.fromEntries(
    COLUMNS.map((name, index) => [name, numbers.subarray(count * index, count * (index + 1))]),
  );
  live.origin = frame.origin;
  live.lines = linesOf(frame);
  live.receivedMs = performance.now();
  document.body.classList.toggle("held", frame.held);
  dispatchEvent(new Event("frame"));
  pulse(frame.revision);
}

/** Firing a callback again before it has answered would only make Dash discard the answer. */
export const callbackUnderWay = () => window.dash_stores?.[0].getState().isLoading ?? true;

function pulseWaitMs(revision) {
  if (aiming()) return PULSE_MS.aiming;
  if (revision === pulsed.revision) return PULSE_MS.unchanged;
  return live.receivedMs - clickedMs < AFTER_CLICK_MS ? PULSE_MS.afterClick : PULSE_MS.changed;
}

function pulse(revision) {
  if (live.receivedMs - pulsed.ms < pulseWaitMs(revision) || callbackUnderWay() || document.hidden) return;
  pulsed = { revision, ms: live.receivedMs };
  window.dash_clientside.set_props("pulse", { data: pulsed.ms });
}

export function ageInWords(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

function showConnection() {
  const silentMs = performance.now() - live.receivedMs;
  const lost = silentMs > LOST_AFTER_MS;
  document.body.classList.toggle("lost", lost);
  let words = live.assets ? "Live" : "Connecting";
  if (lost) words = live.assets ? `No connection: ${ageInWords(silentMs / 1000)} old` : "No connection";
  const status = document.getElementById("connection");
  if (status && status.textContent !== words) status.textContent = words;
}

const socket = io({ transports: ["websocket"], reconnectionDelayMax: RETRY_MS });
socket.on("frame", receive);
// The client retries by itself, except when the server turned it away, as a full one does.
setInterval(() => socket.active || socket.connect(), RETRY_MS);
setInterval(showConnection, 500);
