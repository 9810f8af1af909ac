// The fields of the selected thing, or of the one to be added. The twin reads what is typed in them.
import { edgesOf, distance } from "./geometry.js";
import { editor, part } from "./state.js";

let filled = { about: null, texts: {} };

const asText = (value) => (Array.isArray(value) ? value.map((point) => point.join(", ")).join("\n") : `${value ?? ""}`);
const controls = () => [...part("fields").querySelectorAll("[name]")];
const setProps = (name, props) => window.dash_clientside.set_props(`editor-${name}`, props);

/** Only those that the operator has changed, so that the rest stay exactly as they are. */
export function fieldsTyped() {
  const typed = controls().filter(({ name, value }) => name in filled.texts && value !== filled.texts[name]);
  return Object.fromEntries(typed.map(({ name, value }) => [name, value]));
}

export function clearFields(...names) {
  for (const name of names) setProps(name, { value: "" });
}

function sizeOf(thing) {
  const edges = edgesOf(thing);
  const twiceArea = edges.reduce((sum, [[x0, y0], [x1, y1]]) => sum + x0 * y1 - x1 * y0, 0);
  if (thing.outline.length) return `${Math.abs(twiceArea / 2).toFixed(2)} m²`;
  return edges.length ? `${edges.reduce((sum, edge) => sum + distance(...edge), 0).toFixed(2)} m long` : "";
}

/** What is being typed stays, unless the thing itself has changed. */
export function fillForm() {
  const thing = editor.selected?.saved;
  const { words, hint, fields } = editor.kinds[thing?.kind ?? editor.tool];
  const isNew = editor.tool !== "select";
  part("heading").textContent = isNew ? `New ${words.toLowerCase()}` : words;
  part("size").textContent = thing ? sizeOf(thing) : "";
  part("hint").textContent = thing ? editor.kinds[thing.kind].selected_hint : hint;
  part("apply").textContent = thing ? "Apply" : isNew ? (editor.draft.length ? "Finish" : "Add") : "Select";
  part("remove").hidden = !thing;

  const about = JSON.stringify(thing ?? editor.tool);
  if (about === filled.about && filled.form === part("fields")) return;
  filled = { about, form: part("fields"), texts: Object.fromEntries(fields.map((name) => [name, asText(thing?.[name])])) };
  for (const control of controls()) {
    const text = filled.texts[control.name];
    control.closest(".field").hidden = text === undefined;
    const rows = control.matches("textarea") && { rows: Math.min(5, Math.max(2, text?.split("\n").length ?? 0)) };
    setProps(control.name, { value: text ?? "", ...rows });
  }
}
