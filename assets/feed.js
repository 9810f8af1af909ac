// Receives the open page's frames (see app/sockets/broadcast.py), and keeps only the newest.
import { unpack, unpackColumns } from "./packed.js";
import { pulse } from "./pulse.js";
import { forgetRoads, receiveRoads } from "./roads/state.js";
import { io } from "./vendor/socket.io.esm.min.js";

const COLUMNS = ["x", "y", "radius", "heading", "age", "level", "kind"];
const LOST_AFTER_MS = 3000;
const RETRY_MS = 5000;

/** `assets` holds a typed array for each of COLUMNS. x and y count from `origin`. */
export const live = { roster: null, assets: null, origin: [0, 0], lines: [], states: [], receivedMs: 0 };

let subscribed = null;
let refused = false;
let crowding = ""; // the server's words, if it has no room for another viewer

function linesOf({ lines, corners, origin }) {
  const xy = unpack(corners);
  let read = 0;
  const nextCorner = () => [xy[read++] + origin[0], xy[read++] + origin[1]];
  return lines.map(([style, floor, length, endsAtGoal]) => {
    return { style, floor, endsAtGoal, points: Array.from({ length }, nextCorner) };
  });
}

function receiveFloor(frame) {
  live.roster = frame.roster ?? live.roster;
  live.assets = unpackColumns(frame.columns, COLUMNS);
  live.origin = frame.origin;
  live.lines = linesOf(frame);
  live.states = frame.states;
  dispatchEvent(new Event("frame"));
}

/** A page gets one kind of frame, and what the other kind brought is let go. */
function subscribe() {
  const showsRoads = location.pathname.endsWith("/roads") || document.querySelector(".kiosk.roads");
  const wanted = showsRoads ? "road-frame" : "frame";
  if (wanted === subscribed) return;
  if (wanted === "frame") forgetRoads();
  else Object.assign(live, { assets: null, lines: [] });
  socket.emit("subscribe", [(subscribed = wanted)]);
}

function receive(event, frame) {
  subscribe();
  if (event !== subscribed) return;
  live.receivedMs = performance.now();
  document.body.classList.toggle("held", frame.held);
  (event === "frame" ? receiveFloor : receiveRoads)(frame);
  pulse(frame.revision);
}

export function ageInWords(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** `ageS` is that of the last frame, or null before the first. A token that is `refused` has been revoked. */
export function connection() {
  const silentMs = performance.now() - live.receivedMs;
  return { lost: refused || Boolean(crowding) || silentMs > LOST_AFTER_MS, refused, crowding, ageS: live.receivedMs ? silentMs / 1000 : null };
}

/** A browser does not say why a socket was turned away before it opened. */
async function askWhy({ message, data }) {
  crowding = data?.retry_s ? message : "";
  refused = (await fetch("./api/v1/kiosk", { signal: AbortSignal.timeout(RETRY_MS) }).catch(() => null))?.status === 401;
}

function showConnection() {
  const { lost, ageS } = connection();
  document.body.classList.toggle("lost", lost);
  let words = ageS === null ? "Connecting" : "Live";
  const cause = refused ? "Token revoked" : crowding ? "Too many viewers" : "No connection";
  if (lost) words = `${cause}${ageS === null ? "" : `: ${ageInWords(ageS)} old`}`;
  const status = document.getElementById("connection");
  if (status && status.textContent !== words) Object.assign(status, { textContent: words, title: crowding });
}

const { pathname: path } = new URL("./socket.io", document.baseURI);
const socket = io({ path, transports: ["websocket"], reconnectionDelayMax: RETRY_MS });
for (const event of ["frame", "road-frame"]) socket.on(event, (frame) => receive(event, frame));
socket.on("connect", () => {
  subscribed = null; // the server forgets it with the connection
  [refused, crowding] = [false, ""];
  subscribe();
  dispatchEvent(new Event("connected"));
});
socket.on("connect_error", askWhy);
// The client retries by itself, except when the server turned it away, as a full one does.
setInterval(() => socket.active || socket.connect(), RETRY_MS);
setInterval(showConnection, 500);
