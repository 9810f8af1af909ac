// The asset, station or machine that the operator has looked up, and the view that follows it.
import { live } from "./feed.js";

const CLOSE_UP = { leastM: 8, radii: 4 }; // across the plan's shorter side
const ROAM = 0.25; // of the view, from its middle: redrawing the plan at every step would be slow and restless

/** `key` is its type and id. `at` is what `entry` last gave for it. */
export const found = { key: null, at: null, isFollowed: false };

let wantsCloseUp = false;

export function assetEntry(index) {
  const { assets, origin, roster } = live;
  const level = assets.level[index];
  return {
    type: "asset",
    id: roster.ids[index],
    name: roster.names[index],
    kind: roster.kinds[assets.kind[index]],
    group: roster.groups[index],
    x: assets.x[index] + origin[0],
    y: assets.y[index] + origin[1],
    floor: roster.floors[level],
    place: roster.places[level],
    radius: assets.radius[index] || 0,
    age: assets.age[index],
  };
}

export function placeEntries() {
  const entryOf = (type) => ({ name, kind = type, floor, position: [x, y] }) => {
    return { type, id: name, name, kind, group: "", x, y, floor, place: null, radius: 0, age: 0 };
  };
  return [...live.roster.machines.map(entryOf("machine")), ...live.roster.stations.map(entryOf("station"))];
}

export const isFound = ({ type, id }) => type === found.key?.type && id === found.key.id;

function entry() {
  if (found.key?.type !== "asset") return (found.key && placeEntries().find(isFound)) ?? null;
  const index = live.roster.ids.indexOf(found.key.id);
  return index < 0 ? null : assetEntry(index);
}

export function follow(key) {
  Object.assign(found, { key, isFollowed: key !== null });
  wantsCloseUp = true;
  keepUp();
  dispatchEvent(new Event("redraw"));
}

function keepUp() {
  found.at = entry();
  const floors = document.getElementById("floor");
  if (!found.isFollowed || !found.at || floors.value === found.at.floor) return;
  if ([...floors.options].some(({ value }) => value === found.at.floor)) {
    window.dash_clientside.set_props("floor", { value: found.at.floor });
  }
}

/** A view that is fitted has just come to another floor. */
export function focusOnFound(view, floor, isFitted) {
  if (!found.isFollowed || found.at?.floor !== floor || found.at.place !== null) return null;
  const { x, y, radius } = found.at;
  if (wantsCloseUp || isFitted) {
    wantsCloseUp = false;
    const closePxPerM = Math.min(view.width, view.height) / Math.max(CLOSE_UP.leastM, CLOSE_UP.radii * radius);
    return { x, y, pxPerM: Math.max(view.pxPerM, closePxPerM) };
  }
  const strays = Math.max(Math.abs(view.x(x) / view.width - 0.5), Math.abs(view.y(y) / view.height - 0.5)) > ROAM;
  return strays ? { x, y, pxPerM: view.pxPerM } : null;
}

addEventListener("frame", () => {
  if (!found.key) return;
  if (document.getElementById("found")) keepUp();
  else follow(null); // the page has been left
});
addEventListener("pan", () => (found.isFollowed = false));
addEventListener("change", ({ target }) => target.id === "floor" && dispatchEvent(new Event("pan")), { capture: true });
