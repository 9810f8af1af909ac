// The searchable list of assets. Rows are reused, so that focus and clicks survive each update.
import { ageInWords, live } from "./feed.js";
import { scene } from "./scene.js";
import { bringIntoView } from "./stage.js";

const MOST_ROWS = 30;
const REFRESH_MS = 1000;
const ROW = `<li><button class="asset"><span class="swatch"></span><div><strong></strong><small></small></div></button></li>`;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

let sorted = { ids: null, indices: [] };
let refreshedMs = -Infinity;

function matches(query) {
  const { ids, kinds } = live.roster;
  if (sorted.ids !== ids) sorted = { ids, indices: [...ids.keys()].sort((a, b) => byName(ids[a], ids[b])) };
  if (!query) return sorted.indices;
  return sorted.indices.filter((i) => ids[i].toLowerCase().includes(query) || kinds[live.assets.kind[i]] === query);
}

function position(index) {
  const { assets, origin, roster } = live;
  return { x: assets.x[index] + origin[0], y: assets.y[index] + origin[1], floor: roster.floors[assets.level[index]] };
}

function describe(index) {
  const { x, y, floor } = position(index);
  const [radius, age] = [live.assets.radius[index], live.assets.age[index]];
  const place = live.roster.places[live.assets.level[index]];
  const words = [place ?? `${x.toFixed(1)}, ${y.toFixed(1)}${radius ? ` ± ${radius.toFixed(radius < 0.1 ? 2 : 1)}` : ""} m`];
  if (document.querySelectorAll("#floor :enabled").length > 1) words.push(`floor ${floor}`);
  if (age > 5) words.push(`${ageInWords(age)} ago`);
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
  const found = matches(query);
  const shown = found.slice(0, MOST_ROWS);
  while (list.children.length < shown.length) list.insertAdjacentHTML("beforeend", ROW);
  while (list.children.length > shown.length) list.lastChild.remove();
  shown.forEach((index, row) => {
    const button = list.children[row].firstChild;
    button.value = live.roster.ids[index];
    button.ariaPressed = button.value === scene.selected;
    button.firstChild.className = `swatch ${live.roster.kinds[live.assets.kind[index]]}`;
    write(button.querySelector("strong"), button.value);
    write(button.querySelector("small"), describe(index));
  });
  const more = found.length - shown.length;
  const empty = query ? "Nothing matches." : "No scans or positions have arrived yet.";
  list.dataset.footnote = more ? `And ${more.toLocaleString()} more. Search to find them.` : found.length ? "" : empty;
}

function select(id) {
  scene.selected = id === scene.selected ? null : id;
  const index = live.roster.ids.indexOf(scene.selected);
  if (index >= 0) {
    const { x, y, floor } = position(index);
    if (document.getElementById("floor").value !== floor) window.dash_clientside.set_props("floor", { value: floor });
    bringIntoView(x, y);
  }
  refresh();
}

addEventListener("frame", () => performance.now() - refreshedMs > REFRESH_MS && refresh());
addEventListener("input", ({ target }) => target.id === "asset-search" && refresh());
addEventListener("click", ({ target }) => {
  const button = target.closest?.("button.asset");
  if (button) select(button.value);
});
