// A page of a draft's rows as a table of plain inputs.
import { isEdited, MOST_ROWS, pastedCells, same } from "./draft.js";

const PAGE_ROWS = 50;
const LISTED_IN = { Machine: "machines", Product: "products", Material: "materials" };

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const icon = (name) => element("i", { className: `bi bi-${name}`, ariaHidden: "true" });

export class Grid {
  first = 0;
  sought = "";
  /** The row that was refused, and the cause. */
  fault = null;

  /** `onEdit` is told of each change, and `onRefusal` why a paste was not taken. */
  constructor(drafts, tooltips, onEdit, onRefusal) {
    Object.assign(this, { drafts, tooltips, onEdit, onRefusal });
  }

  open(kind) {
    Object.assign(this, { kind, first: 0, sought: "" });
  }

  get draft() {
    return this.drafts[this.kind];
  }

  /** New and edited rows stay in sight, even if they no longer match. */
  found() {
    const sought = this.sought.trim().toLowerCase();
    return this.draft.rows.filter((row) => !row.was || `${row.was} ${row.now}`.toLowerCase().includes(sought));
  }

  turn(pages) {
    this.first += pages * PAGE_ROWS;
    this.draw();
    document.getElementById("tables-grid").scrollTop = 0;
  }

  draw() {
    const found = this.found();
    const lastPage = Math.floor((found.length - 1) / PAGE_ROWS);
    this.first = Math.max(0, Math.min(this.first, lastPage * PAGE_ROWS));
    this.shown = found.slice(this.first, this.first + PAGE_ROWS);
    const headings = this.draft.headings.map((name) =>
      element("th", { scope: "col", title: this.tooltips[name] ?? "" }, name),
    );
    const head = element("tr", {}, element("th", { scope: "col" }, "Row"), ...headings, element("td"));
    this.body = element("tbody", {}, ...this.shown.map((row) => this.#line(row)));
    const table = element("table", { ariaLabel: this.kind }, element("thead", {}, head), this.body);
    document.getElementById("tables-grid").replaceChildren(table, ...this.#suggestions());
    const [from, to, all] = [this.first + 1, this.first + this.shown.length, found.length].map((count) =>
      count.toLocaleString("en"),
    );
    document.getElementById("tables-range").textContent = found.length ? `${from}–${to} of ${all}` : "No row matches";
    document.getElementById("tables-earlier").disabled = this.first === 0;
    document.getElementById("tables-later").disabled = this.first + PAGE_ROWS >= found.length;
  }

  focus(row, column) {
    if (!this.shown.includes(row)) {
      this.first = Math.floor(this.found().indexOf(row) / PAGE_ROWS) * PAGE_ROWS;
      this.draw();
    }
    const input = this.body.rows[this.shown.indexOf(row)]?.querySelectorAll("input")[column];
    input?.focus();
    input?.select();
  }

  /** The place of the cell that has the focus. */
  get cursor() {
    const cell = this.body?.contains(document.activeElement) && document.activeElement.closest("td");
    return cell && { line: cell.parentElement.sectionRowIndex, column: cell.cellIndex - 1 };
  }

  addRow(at = this.draft.rows.length) {
    const row = this.draft.insert(at);
    this.draw();
    this.focus(row, 0);
  }

  #suggestions() {
    const lists = Object.values(LISTED_IN).map((kind) => [kind, this.drafts[kind].names()]);
    if (this.draft.isFixed) lists.push(["zones", ["UTC", ...Intl.supportedValuesOf("timeZone")]]);
    return lists.map(([id, names]) =>
      element("datalist", { id: `tables-${id}` }, ...names.slice(0, 1000).map((value) => element("option", { value }))),
    );
  }

  #line(row) {
    const number = this.draft.rows.indexOf(row) + 1;
    const cells = row.now.map((_, column) => element("td", {}, this.#input(row, column, number)));
    const button = (name, label, onclick) => element("button", { title: label, ariaLabel: label, onclick }, icon(name));
    const toggle = () => {
      const line = this.shown.indexOf(row);
      this.draft.toggleDeleted(row);
      this.draw();
      (this.body.rows[line] ?? this.body.lastChild)?.querySelector("button:last-child").focus();
      this.onEdit();
    };
    const buttons = [
      button("plus-lg", `Add a row below row ${number}`, () => this.addRow(number)),
      button(row.deleted ? "arrow-counterclockwise" : "trash3", `${row.deleted ? "Keep" : "Delete"} row ${number}`, toggle),
    ];
    const isFaulty = this.fault?.row === row;
    const heading = element("th", { scope: "row" }, ...(isFaulty ? [icon("x-octagon")] : []), `${number}`);
    const line = element("tr", {}, heading, ...cells, element("td", {}, ...(this.draft.isFixed ? [] : buttons)));
    line.classList.toggle("refused", isFaulty);
    line.classList.toggle("deleted", Boolean(row.deleted));
    line.classList.toggle("edited", isEdited(row));
    return line;
  }

  #input(row, column, number) {
    const heading = this.draft.headings[column];
    const input = element("input", {
      value: row.now[column],
      ariaLabel: this.draft.isFixed && column ? row.now[0] : `${heading}, row ${number}`,
      ariaInvalid: this.fault?.row === row && this.fault.column === column ? "true" : null,
      readOnly: Boolean(row.deleted) || (this.draft.isFixed && !column),
      maxLength: 200,
      autocomplete: "off",
      spellcheck: false,
      oninput: () => {
        row.now[column] = input.value;
        input.closest("tr").classList.toggle("edited", isEdited(row));
        this.onEdit();
      },
      onkeydown: (event) => this.#key(event, row, column),
      onpaste: (event) => this.#paste(event, row, column),
    });
    const list = this.draft.isFixed && column && number === 1 ? "zones" : LISTED_IN[heading];
    if (list && list !== this.kind) input.setAttribute("list", `tables-${list}`);
    return input;
  }

  #key(event, row, column) {
    if (event.isComposing || event.altKey) return;
    if (event.key === "Escape" && row.was) {
      event.target.value = row.was[column];
      return event.target.oninput();
    }
    const step = { ArrowUp: -1, ArrowDown: 1, Enter: event.shiftKey ? -1 : 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const found = this.found();
    const next = found[found.indexOf(row) + step];
    if (next) this.focus(next, column);
    else if (event.key === "Enter" && step > 0 && !this.draft.isFixed && row.now.some(Boolean)) this.addRow();
  }

  /** As in a spreadsheet, a block covers the cells to the right and below. */
  #paste(event, row, column) {
    const block = pastedCells(event.clipboardData.getData("text/plain"));
    if (block.length === 1 && block[0].length === 1) return;
    event.preventDefault();
    const { draft } = this;
    if (same(block[0], draft.headings.slice(column))) block.shift();
    const targets = this.found().slice(this.found().indexOf(row));
    const added = Math.max(0, block.length - targets.length);
    if (block.some((cells) => cells.slice(draft.headings.length - column).some(Boolean))) {
      return this.onRefusal("That is wider than the table from this cell on. Paste it further left, or upload it.");
    }
    if (added && (draft.isFixed || draft.rows.length + added > MOST_ROWS)) {
      return this.onRefusal("That has more rows than this table can hold.");
    }
    block.forEach((cells, line) => {
      const target = targets[line] ?? draft.insert(draft.rows.length);
      target.now = target.now.map((cell, at) => cells[at - column] ?? cell);
      target.deleted = false;
    });
    this.draw();
    this.focus(row, column);
    this.onEdit();
  }
}
