// Reads the routes of app/api/history.py that exist for this page.
import { unpackColumns } from "../packed.js";

const COLUMNS = ["time", "x", "y", "radius", "joined"];

async function answerOf(route, query) {
  const answer = await fetch(`./api/v1/history/${route}?${query}`).catch(() => null);
  const content = await answer?.json().catch(() => null);
  if (answer?.ok && content) return content;
  throw new Error(content?.error ?? "The history could not be fetched. Check the connection.");
}

/** Each asset's rows lie between its `first` and `end`. Times count from `sinceS`, and x and y from `origin`. */
export async function fetchTracks(route, filter, sinceS, untilS) {
  const { columns, assets, ...rest } = await answerOf(route, `${filter}&${period(sinceS, untilS)}`);
  let end = 0;
  const ranged = assets.map((asset) => ({ ...asset, first: end, end: (end += asset.rows) }));
  return { ...rest, ...unpackColumns(columns, COLUMNS), assets: ranged, sinceS, untilS };
}

export const fetchHeat = (filter, sinceS, untilS) => answerOf("heat", `${filter}&${period(sinceS, untilS)}`);

const period = (sinceS, untilS) => `since=${sinceS.toFixed(3)}&until=${untilS.toFixed(3)}`;

export function tellProblem({ message }) {
  window.dash_clientside.set_props("problem", { children: message, is_open: true });
}
