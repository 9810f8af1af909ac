// "Where is it?": the searchable list. Rows are reused, so that focus and clicks survive each update.
import { ageInWords, live } from "./feed.js";
import { assetEntry, follow, found, isFound, placeEntries } from "./found.js";

const MOST_ROWS = 30;
const REFRESH_MS = 1000;
const ROW = `<li><button class="asset"><span class="swatch"></span><div><strong></strong><small></small></div></button></li>`;
const PLURALS = { person: "people", robot: "robots", tag: "tags" };
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

let sorted = { roster: null, indices: [], texts: [] };
let refreshedMs = -Infinity;

/** Neither case nor accents count, nor the marks within a MAC address. */
const plain = (text) => text.normalize("NFD").replace(/[\p{M}:-]/gu, "").toLowerCase();

/** The first rows, and how many match in all. Stations and machines are listed only when searched for. */
function matches(query) {
  const { roster, assets } = live;
  const { ids, names, groups, kinds } = roster;
  if (sorted.roster !== roster) {
    sorted = { roster, indices: [...ids.keys()].sort((a, b) => byName(names[a], names[b])), texts: [] };
  }
  const words = plain(query).split(/\s+/).filter(Boolean);
  const fits = (text, ...sorts) => words.every((word) => text.includes(word) || sorts.includes(word));
  const textOf = (index) => (sorted.texts[index] ??= plain(`${names[index]} ${ids[index]} ${groups[index]}`));
  const kindOf = (index) => kinds[assets.kind[index]];
  const indices = words.length ? sorted.indices.filter((i) => fits(textOf(i), kindOf(i), PLURALS[kindOf(i)])) : sorted.indices;
  const places = (words.length ? placeEntries() : []).filter(({ name, type, kind }) => {
    return fits(plain(name), type, `${type}s`, kind, `${kind}s`);
  });
  const named = indices.filter((index) => query && names[index].toLowerCase() === query);
  const first = [...new Set([...named, ...indices.slice(0, MOST_ROWS)])].map(assetEntry);
  const isExact = ({ name }) => name.toLowerCase() === query;
  const shown = [...first, ...places].sort((a, b) => isExact(b) - isExact(a)).slice(0, MOST_ROWS);
  return { shown, count: indices.length + places.length };
}

function describe({ x, y, floor, place, radius, age, group }) {
  const words = [place ?? `${x.toFixed(1)}, ${y.toFixed(1)}${radius ? ` ± ${radius.toFixed(radius < 0.1 ? 2 : 1)}` : ""} m`];
  if (document.querySelectorAll("#floor :enabled").length > 1) words.push(`floor ${floor}`);
  if (age > 5) words.push(`${ageInWords(age)} ago`);
  if (group) words.push(group);
  return words.join(" · ");
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function refresh() {
  const list = document.getElementById("asset-list");
  if (!list || !live.assets) return;
  refreshedMs = performance.now();
  const query = document.getElementById("asset-search").value.trim().toLowerCase();
  const { shown, count } = matches(query);
  while (list.children.length < shown.length) list.insertAdjacentHTML("beforeend", ROW);
  while (list.children.length > shown.length) list.lastChild.remove();
  shown.forEach((entry, row) => {
    const button = list.children[row].firstChild;
    button.key = { type: entry.type, id: entry.id };
    button.ariaPressed = isFound(entry);
    button.firstChild.className = `swatch ${entry.kind}`;
    write(button.querySelector("strong"), entry.name);
    write(button.querySelector("small"), describe(entry));
  });
  const more = count - shown.length;
  const empty = query ? "Nothing matches." : "No scans or positions have arrived yet.";
  list.dataset.footnote = more ? `And ${more.toLocaleString()} more. Search to find them.` : count ? "" : empty;
  showFound();
}

function showFound() {
  const [bar, { at, isFollowed }] = [document.getElementById("found"), found];
  bar.dataset.type = at?.type ?? "";
  if (!at) return;
  const moves = at.type === "asset";
  write(document.getElementById("found-words"), moves && isFollowed ? `Following ${at.name}` : at.name);
  write(document.getElementById("found-follow"), !moves ? "Show" : isFollowed ? "Stop" : "Follow");
  const href = `./history?${new URLSearchParams({ tag: at.id, floor: at.floor })}`;
  if (moves && document.getElementById("found-history").getAttribute("href") !== href) {
    window.dash_clientside.set_props("found-history", { href });
  }
}

addEventListener("frame", () => performance.now() - refreshedMs > REFRESH_MS && refresh());
addEventListener("pan", refresh);
addEventListener("input", ({ target }) => target.id === "asset-search" && refresh());
addEventListener("keydown", ({ target, key }) => {
  const first = target.id === "asset-search" && key === "Enter" && document.querySelector("#asset-list .asset");
  if (!first) return;
  follow(first.key);
  refresh();
});
addEventListener("click", ({ target }) => {
  const button = target.closest?.("#asset-list .asset, #found-follow");
  if (!button) return;
  if (button.key) follow(isFound(button.key) ? null : button.key);
  else if (found.isFollowed && found.key.type === "asset") found.isFollowed = false;
  else follow(found.key);
  refresh();
});
