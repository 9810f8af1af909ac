// The Tables page's editor. Typing stays here, also while another page is open, until it is saved or discarded.
import { Draft } from "./draft.js";
import { element, Grid, icon } from "./grid.js";

const ROWS_URL = "./api/v1/shop/rows";
const ICONS = { good: "check-circle", warning: "exclamation-triangle", danger: "x-octagon" };

const drafts = {};
let grid, hints, latest, mounted;
let isSaving = false;
let [asked, answered] = [0, 0];

const part = (name) => document.getElementById(`tables-${name}`);
const titled = (kind) => kind[0].toUpperCase() + kind.slice(1);
const editCount = () => Object.values(drafts).reduce((sum, draft) => sum + draft.editCount, 0);

/** Called when the page opens, and when the shop has changed. */
export async function show(guide) {
  hints = guide.hints;
  grid ??= new Grid(drafts, guide.tooltips, drawState, (why) => say("danger", why));
  await load();
  if (!part("editor") || isSaving) return;
  if (!latest) return say("danger", "The tables could not be fetched. Check the connection, and reload the page.");
  if (mounted === part("editor")) return refresh();
  adopt();
  mount();
}

async function load() {
  const turn = ++asked;
  const answer = await fetch(ROWS_URL).then((response) => response.ok && response.json(), () => null);
  if (answer && turn > answered) [latest, answered] = [answer, turn];
}

/** Takes others' changes into each table that is not being worked on. Returns the kinds that changed. */
function adopt(busyKind) {
  const stale = Object.keys(latest.rows).filter(
    (kind) => kind !== busyKind && !drafts[kind]?.editCount && !drafts[kind]?.holds(latest.rows[kind]),
  );
  for (const kind of stale) drafts[kind] = new Draft(kind, latest.headings[kind], latest.rows[kind]);
  return stale;
}

function refresh() {
  const changed = adopt(grid.cursor ? grid.kind : null);
  if (changed.includes(grid.kind)) grid.draw();
  drawState();
}

function mount() {
  mounted = part("editor");
  const tab = (kind) => element("button", { value: kind, onclick: () => open(kind) }, titled(kind), element("small"));
  part("tabs").replaceChildren(...Object.keys(drafts).map(tab));
  const finder = element("input", { type: "search", className: "form-control", placeholder: "Find", ariaLabel: "Find rows" });
  finder.oninput = () => Object.assign(grid, { sought: finder.value, first: 0 }).draw();
  part("finder").replaceChildren(finder);
  const clicks = { save, discard, add: () => grid.addRow(), earlier: () => grid.turn(-1), later: () => grid.turn(1) };
  for (const [name, act] of Object.entries(clicks)) part(name).addEventListener("click", act);
  open(grid.kind ?? "machines");
}

function open(kind) {
  adopt();
  grid.open(kind);
  grid.turn(0);
  part("finder").firstChild.value = "";
  part("hint").textContent = hints[kind];
  part("add").disabled = grid.draft.isFixed;
  const link = (folder, ending, words) => {
    const href = `./api/v1/shop/${folder}/${kind}.${ending}`;
    const title = `Download the ${kind}: ${words}`;
    return element("a", { href, title, download: "", className: "btn btn-sm btn-quiet" }, icon("download"), words);
  };
  part("files").replaceChildren(link("files", "xlsx", "xlsx"), link("files", "csv", "CSV"), link("templates", "csv", "Template"));
  drawState();
}

function drawState() {
  const count = editCount();
  for (const tab of part("tabs").children) {
    const draft = drafts[tab.value];
    tab.ariaPressed = tab.value === grid.kind;
    tab.lastChild.textContent = `${draft.isFixed ? "" : draft.size.toLocaleString("en")}${draft.editCount ? " ✎" : ""}`;
  }
  part("unsaved").textContent = isSaving ? "Saving" : count ? `${count.toLocaleString("en")} unsaved row${count > 1 ? "s" : ""}` : "";
  part("save").disabled = part("discard").disabled = isSaving || !count;
  part("grid").inert = isSaving;
  if (count) part("said").querySelector(".good")?.remove();
}

function say(tone, words) {
  part("said").replaceChildren(element("div", { className: `notice ${tone}` }, icon(ICONS[tone]), element("div", {}, words)));
}

function forgetEdits() {
  for (const kind of Object.keys(drafts)) delete drafts[kind];
  grid.fault = null;
  adopt();
}

function discard() {
  if (editCount() > 1 && !confirm(`Discard the ${editCount()} unsaved rows?`)) return;
  forgetEdits();
  part("said").replaceChildren();
  grid.draw();
  drawState();
}

async function save() {
  if (isSaving || !editCount()) return;
  const { cursor } = grid;
  const body = JSON.stringify({ edits: Object.values(drafts).flatMap((draft) => draft.edits()) });
  isSaving = true;
  drawState();
  const answer = await fetch(ROWS_URL, { method: "PATCH", body })
    .then((response) => response.json())
    .catch(() => ({ error: "The twin did not answer. Check the connection, and save again." }));
  await load();
  isSaving = false;
  if (!answer.error) forgetEdits();
  if (!part("editor")) return;
  if (mounted !== part("editor")) mount();
  drawState();
  if (answer.error) return refuse(answer);
  say(answer.notes.length ? "warning" : "good", ["Saved.", ...answer.notes].join(" "));
  grid.draw();
  if (cursor && grid.shown[cursor.line]) grid.focus(grid.shown[cursor.line], cursor.column);
}

function refuse({ error, table, row: number, cells, cause, ...conflict }) {
  const isConflict = "theirs" in conflict;
  refresh();
  const row = table && drafts[table].find(cells, number, isConflict ? "was" : "now");
  if (!row) return say("danger", `Nothing was saved. ${error}`);
  const { headings, rows } = drafts[table];
  if (isConflict) {
    // Their cells are taken, but for those that were typed over. Saving again is then a knowing choice.
    row.now = row.now.map((cell, at) => (cell === row.was[at] ? (conflict.theirs?.[at] ?? cell) : cell));
    row.was = conflict.theirs;
  }
  const column = headings.findIndex((heading) => cause.includes(`column '${heading.split(" (")[0]}'`));
  grid.fault = { row, column };
  open(table);
  grid.focus(row, Math.max(column, Number(grid.draft.isFixed)));
  const wayOut = isConflict ? " Save again to put your edit over theirs, or discard it." : "";
  say("danger", `Nothing was saved. ${titled(table)}, row ${rows.indexOf(row) + 1}: ${cause}${wayOut}`);
}

addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || !mounted?.isConnected) return;
  event.preventDefault();
  save();
});
// Rows never move under the cursor, so they catch up once it has left.
addEventListener("click", () => mounted?.isConnected && !isSaving && refresh());
addEventListener("beforeunload", (event) => editCount() && event.preventDefault());
