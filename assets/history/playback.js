// The replay's clock, and where each asset was at its time. Only the stretch being played is in memory.
import { fetchTracks, tellProblem } from "./fetching.js";

// In seconds of playing, so the faster it goes, the longer and coarser a stretch is.
const [TRAIL_S, STRETCH_S, PAUSED_STRETCH_S, FETCH_AHEAD_S] = [6, 30, 4, 10];
const MOST_TRAIL_POINTS = 8;

/** `shown` has the period and the filter: see layouts/history/page.py. */
export const playback = { shown: null, timeS: 0, speed: 10, isPlaying: false, stretch: null };

let isFetching = false;
let playedMs = null;

export function open(shown) {
  const isSamePeriod = shown && shown.sinceS === playback.shown?.sinceS && shown.untilS === playback.shown.untilS;
  Object.assign(playback, { shown, stretch: null });
  if (!isSamePeriod) Object.assign(playback, { timeS: shown?.startS, isPlaying: false });
  keepFetched();
}

export function seek(timeS) {
  playback.timeS = Math.min(Math.max(timeS, playback.shown.sinceS), playback.shown.untilS);
  keepFetched();
}

export function play(isPlaying) {
  playback.isPlaying = isPlaying;
  playedMs = null;
  seek(isPlaying && playback.timeS >= playback.shown.untilS ? playback.shown.startS : playback.timeS);
}

export function setSpeed(speed) {
  playback.speed = speed;
  keepFetched();
}

const holds = (timeS) => playback.stretch?.sinceS <= timeS && timeS <= playback.stretch.untilS;

export const isWaiting = () => !holds(playback.timeS);

/** The clock waits for its stretch, and for a tab that is hidden. */
export function advance(nowMs) {
  if (!playback.isPlaying) return;
  const elapsedS = isWaiting() ? 0 : Math.min((nowMs - (playedMs ?? nowMs)) / 1000, 1);
  playedMs = nowMs;
  seek(playback.timeS + elapsedS * playback.speed);
  if (playback.timeS >= playback.shown.untilS) playback.isPlaying = false;
}

/** One request at a time, however fast the slider moves. */
async function keepFetched() {
  const { shown, timeS, speed, isPlaying, stretch } = playback;
  if (!shown || isFetching) return;
  const lasts = !isPlaying || holds(Math.min(timeS + FETCH_AHEAD_S * speed, shown.untilS));
  if (holds(timeS) && lasts && stretch.speed === speed) return;
  isFetching = true;
  try {
    const aheadS = isPlaying ? STRETCH_S : PAUSED_STRETCH_S;
    const fetched = await fetchTracks("replay", shown.filter, timeS - TRAIL_S * speed, timeS + aheadS * speed);
    if (shown === playback.shown) playback.stretch = { ...fetched, speed };
  } catch (problem) {
    playback.isPlaying = false;
    return tellProblem(problem);
  } finally {
    isFetching = false;
    dispatchEvent(new Event("redraw"));
  }
  keepFetched();
}

/** As motion.js has them. An asset that has fallen silent stays a while, faded. */
export function sprites() {
  const { stretch, speed } = playback;
  if (!stretch) return [];
  const { time, x, y, radius, joined, origin } = stretch;
  const nowS = Math.min(Math.max(playback.timeS, stretch.sinceS), stretch.untilS) - stretch.sinceS;
  return stretch.assets.flatMap(({ id, name, kind, first, end }) => {
    const row = lastRowBy(time, nowS, first, end);
    const goesOn = row + 1 < end && joined[row + 1] > 0;
    if (row < first || (!goesOn && nowS - time[row] > stretch.gapS)) return [];
    const share = goesOn ? (nowS - time[row]) / (time[row + 1] - time[row]) : 0;
    const now = (values) => values[row] + (share && share * (values[row + 1] - values[row]));
    const trail = [];
    for (let back = row; trail.length < MOST_TRAIL_POINTS && nowS - time[back] <= TRAIL_S * speed; back--) {
      trail.unshift({ x: x[back] + origin[0], y: y[back] + origin[1] });
      if (!joined[back]) break;
    }
    const stale = !goesOn && nowS - time[row] > stretch.gapS / 2;
    return { id, name, kind, x: now(x) + origin[0], y: now(y) + origin[1], radius: now(radius), heading: NaN, stale, trail };
  });
}

function lastRowBy(time, nowS, first, end) {
  let [low, high] = [first, end];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (time[middle] <= nowS) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
