// One table as it is being typed. Each row remembers what it was, so that only the edits are sent.
export const MOST_ROWS = 20_000;

export const same = (one, other) => one.every((cell, at) => cell === other[at]);
const isBlank = (cells) => cells.every((cell) => !cell.trim());
const typed = (row) => (row.deleted || isBlank(row.now) ? null : row.now);
export const isEdited = (row) => (row.was && typed(row) ? !same(row.was, row.now) : Boolean(row.was || typed(row)));

export class Draft {
  constructor(kind, headings, rows) {
    Object.assign(this, { kind, headings, saved: rows, isFixed: kind === "settings" });
    this.rows = rows.map((was) => ({ was, now: [...was] }));
    if (!rows.length) this.insert(0);
  }

  holds(rows) {
    return rows.length === this.saved.length && rows.every((row, at) => same(row, this.saved[at]));
  }

  get size() {
    return this.rows.filter(typed).length;
  }

  get editCount() {
    return this.rows.filter(isEdited).length;
  }

  names() {
    return this.rows.filter(typed).map((row) => row.now[0]);
  }

  insert(at) {
    const row = { was: null, now: this.headings.map(() => "") };
    this.rows.splice(at, 0, row);
    return row;
  }

  /** A row with something in it stays, struck out, until it is saved. */
  toggleDeleted(row) {
    if (row.was || !isBlank(row.now)) row.deleted = !row.deleted;
    else if (this.rows.length > 1) this.rows.splice(this.rows.indexOf(row), 1);
  }

  edits() {
    const lastSaved = this.rows.findLastIndex((row) => row.was);
    let above = null;
    return this.rows.flatMap((row, at) => {
      const after = !row.was && at < lastSaved ? above : null;
      above = row.was ?? above;
      return isEdited(row) ? [{ table: this.kind, was: row.was, now: typed(row), after }] : [];
    });
  }

  /** Others may have added or removed rows, so the server's number only chooses between equal ones. */
  find(cells, number, side) {
    const found = this.rows.filter((row) => row[side] && same(row[side], cells));
    return found.includes(this.rows[number - 1]) ? this.rows[number - 1] : found.at(-1);
  }
}

/** What a spreadsheet puts on the clipboard: tabs, and quotes round a cell that holds a line break. */
export function pastedCells(text) {
  const unquoted = text.replace(/(?<=^|\t)"((?:[^"\t]|"")*)"(?=\t|$)/gm, (_, cell) =>
    cell.replaceAll('""', '"').replace(/\s+/g, " "),
  );
  return unquoted
    .replace(/[\r\n]+$/, "")
    .split(/\r\n|\r|\n/)
    .map((line) => line.split("\t"));
}
