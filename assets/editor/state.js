// What the editor holds. An entry is a thing as the twin has it (`saved`) and as the hand has it (`shown`).

export const editor = {
  floor: null,
  /** Each kind's words and gesture: see layouts/editor/tools.py. */
  kinds: {},
  entries: [],
  selected: null,
  tool: "select",
  /** The corners clicked so far, and the one that the pointer would add. */
  draft: [],
  aim: null,
  /** An entry is being dragged or nudged, so the entries must not be replaced. */
  holding: false,
};

export const part = (name) => document.getElementById(`editor-${name}`);
export const redraw = () => dispatchEvent(new Event("redraw"));
export const cornersOf = (thing) => [...thing.points, ...thing.outline];

/** Tells the side panel and the canvas. */
export function update(fields) {
  Object.assign(editor, fields);
  dispatchEvent(new Event("editor-change"));
  redraw();
}

export const select = (entry) => update({ selected: entry, tool: "select", draft: [], aim: null });
