// Light or dark, as the system has it until the operator chooses. The canvas reads the same tokens.
const root = document.documentElement;
const TOKENS = ["ink", "muted", "ground", "surface", "accent", "warning", "danger", "person", "tag", "robot", "font"];

export const theme = {};

function apply(name) {
  root.dataset.bsTheme = name;
  const style = getComputedStyle(root);
  for (const token of TOKENS) theme[token] = style.getPropertyValue(`--${token}`).trim();
  dispatchEvent(new Event("redraw"));
}

apply(localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));

addEventListener("click", ({ target }) => {
  if (target.closest?.("#theme")) apply((localStorage.theme = root.dataset.bsTheme === "dark" ? "light" : "dark"));
});
