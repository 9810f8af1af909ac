// Moves the kiosk from stop to stop, waits for visitors, and keeps it going while nobody looks after it.
import { ageInWords, connection } from "../feed.js";
import { callbackUnderWay } from "../pulse.js";

const LOOK_MS = 500;
const RESUME_AFTER_MS = 30_000;
const RENEW_COOKIE_MS = 86_400_000;

let arrivedMs = performance.now();
let touchedMs = null;
let lap = 0;
let checked = false;

const currentKiosk = () => document.querySelector(".kiosk");

function goTo(kiosk, stop) {
  arrivedMs = performance.now();
  window.dash_clientside.set_props("kiosk-wanted", { data: { stop, lap } });
  window.dash_clientside.set_props("kiosk-answer", { children: null });
  dispatchEvent(new CustomEvent("route-preview", { detail: null }));
  if (kiosk.querySelector(".js-plotly-plot")?.steered) kiosk.querySelector('[data-zoom="fit"]').click();
}

function moveOn(kiosk) {
  const [nowMs, stops] = [performance.now(), [...kiosk.querySelectorAll("[data-stop]")]];
  if (!stops.length) return;
  const dueMs = touchedMs === null ? arrivedMs + 1000 * stops[0].parentNode.dataset.dwell : touchedMs + RESUME_AFTER_MS;
  if (nowMs < dueMs || callbackUnderWay()) return;
  const next = (stops.findIndex((stop) => stop.ariaPressed === "true") + 1) % stops.length;
  if (next === 0) lap++;
  touchedMs = null;
  goTo(kiosk, stops[next].dataset.stop);
}

function staleWords({ lost, refused, crowding, ageS }) {
  const age = ageS === null ? "" : ` This picture is ${ageInWords(ageS)} old.`;
  if (refused) return `This screen's token was revoked: ask an admin for a new link.${age}`;
  return lost ? `${crowding || "No connection."}${age} Trying again.` : "";
}

/** Only a new version needs the page loaded again. All else comes with the next pulse. */
async function checkEdition(kiosk) {
  checked = true;
  const answer = await fetch("./api/v1/kiosk").then((reply) => reply.json()).catch(() => ({}));
  if (!answer.edition) checked = false;
  else if (answer.edition !== kiosk.dataset.edition) location.reload();
}

function look() {
  const [kiosk, link] = [currentKiosk(), connection()];
  if (!kiosk) return;
  const [banner, words] = [kiosk.querySelector("#kiosk-stale"), staleWords(link)];
  if (banner.textContent !== words) banner.textContent = words;
  if (link.lost || !callbackUnderWay()) dispatchEvent(new Event("kiosk-well")); // see watchdog.js
  if (link.lost) return;
  if (!checked) checkEdition(kiosk);
  moveOn(kiosk);
}

function touch() {
  if (currentKiosk()) touchedMs = performance.now();
}

for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, touch, { capture: true });
addEventListener("connected", () => (checked = false));
addEventListener("click", ({ target }) => {
  const stop = target.closest?.(".kiosk [data-stop]")?.dataset.stop;
  if (stop) goTo(currentKiosk(), stop);
});
addEventListener("pointerup", () => {
  if (currentKiosk() && document.fullscreenEnabled && !document.fullscreenElement) {
    document.documentElement.requestFullscreen().catch(() => {}); // the kiosk fills the window all the same
  }
});
setInterval(look, LOOK_MS);
addEventListener("before-pulse", look); // on a slow machine, the only moment with no callback under way
// The server renews the cookie with each page, and a browser would otherwise drop it after 400 days.
setInterval(() => fetch(location.href, { headers: { Accept: "text/html" } }).catch(() => {}), RENEW_COOKIE_MS);
