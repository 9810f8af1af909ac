// The replay's buttons, slider and clock, and the key to the layer. layouts/history/player.py lays them out.
import { layer, showLayer } from "./layers.js";
import { isWaiting, open, play, playback, seek, setSpeed } from "./playback.js";

const SLIDER = `<input type="range" step="any" aria-label="Time of the replay">`;
const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

let clock = null;
let keyed = null;

const part = (name) => document.getElementById(`history-${name}`);
const redraw = () => dispatchEvent(new Event("redraw"));

/** Called when the page opens, and when another period or other tags are chosen. */
export function show(shown) {
  if (!shown || !part("slider")) return;
  if (!part("slider").firstChild) part("slider").innerHTML = SLIDER;
  Object.assign(part("slider").firstChild, { min: 0, max: shown.untilS - shown.sinceS });
  const day = { weekday: "short", day: "numeric", month: "short" };
  const time = { hour: "2-digit", minute: "2-digit", second: "2-digit" };
  clock = new Intl.DateTimeFormat("en-GB", { ...day, ...time, timeZone: shown.timeZone });
  open(shown);
  showLayer(layer.name, shown);
  redraw();
}

function set(element, property, value) {
  if (element[property] !== value) element[property] = value;
}

export function showControls() {
  const { shown, timeS, speed, isPlaying, stretch } = playback;
  const slider = part("slider")?.firstChild;
  if (!shown || !slider) return;
  const words = clock.format(1000 * timeS).replaceAll(",", "");
  set(slider, "valueAsNumber", timeS - shown.sinceS);
  set(slider, "ariaValueText", words);
  set(part("clock"), "textContent", words);
  set(part("player"), "ariaBusy", String(isWaiting() || (layer.name !== "none" && !layer.content)));
  set(part("detail"), "textContent", stretch?.stepS > 1 ? `a position every ${durationWords(stretch.stepS)}` : "");
  set(part("play"), "ariaLabel", isPlaying ? "Pause" : "Play");
  set(part("play"), "title", part("play").ariaLabel);
  set(part("play").firstChild, "className", `bi bi-${isPlaying ? "pause" : "play"}-fill`);
  for (const [choice, chosen] of [["speed", speed], ["layer", layer.name]]) {
    for (const button of document.querySelectorAll(`.history [data-${choice}]`)) {
      set(button, "ariaPressed", String(button.dataset[choice] === String(chosen)));
    }
  }
  if (keyed !== layer.content) part("key").replaceChildren(...keyOf((keyed = layer.content)));
}

function durationWords(seconds) {
  return seconds < 60 ? `${seconds} s` : seconds < 3600 ? `${seconds / 60} min` : `${seconds / 3600} h`;
}

function keyOf(content) {
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  if (content?.share < 1) {
    const percent = +(100 * content.share).toPrecision(2);
    return [element("p", `Paths: a sample of ${percent}%, spread over the period. Choose fewer tags or less time for all.`)];
  }
  if (!content?.spent_s?.length) return [];
  const scale = element("ol", "");
  for (const { alpha, fromS } of content.shades) {
    scale.appendChild(element("li", durationWords(fromS))).style.setProperty("--shade", `${100 * alpha}%`);
  }
  return [element("p", `Total time spent in each ${content.cell_m} m square`), scale];
}

addEventListener("click", ({ target }) => {
  const button = target.closest?.("#history-play, .history :is([data-speed], [data-layer])");
  if (!button || !playback.shown) return;
  if (button.dataset.layer) showLayer(button.dataset.layer, playback.shown);
  else if (button.dataset.speed) setSpeed(Number(button.dataset.speed));
  else play(!playback.isPlaying);
  redraw();
});

addEventListener("input", ({ target }) => {
  if (target.parentNode !== part("slider")) return;
  seek(playback.shown.sinceS + target.valueAsNumber);
  redraw();
});

addEventListener("click", ({ target }) => {
  const tag = target.closest?.(".history [data-tag]")?.dataset.tag;
  if (tag === undefined || !playback.shown) return;
  const { tags } = playback.shown;
  const others = tags.filter((each) => each !== tag);
  playback.shown.tags = !tag ? [] : others.length < tags.length ? others : [...tags, tag];
  window.dash_clientside.set_props("history-tags", { data: playback.shown.tags });
});

// An arrow key moves by a second of playing. The browser's own step would be a hundredth of the period.
addEventListener("keydown", (event) => {
  if (event.target.parentNode !== part("slider") || !(event.key in KEY_STEPS || event.key === " ")) return;
  event.preventDefault();
  if (event.key === " ") play(!playback.isPlaying);
  else seek(playback.timeS + KEY_STEPS[event.key] * playback.speed);
  redraw();
});

// What was fetched is let go once the page has been left.
addEventListener("frame", () => {
  if (!playback.shown || part("slider")) return;
  open(null);
  showLayer(layer.name, null);
  keyed = null;
});
