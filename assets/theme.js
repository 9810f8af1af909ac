// Light or dark, as the system has it until the operator chooses. The canvas reads the same tokens.
const root = document.documentElement;
const TOKENS = `font ink muted ground surface accent warning danger person tag robot equipment equipment-edge
  asphalt kerb marking footway water green yard car red yellow go slow
  faint shade solid-floor solid-wall solid-cut solid-equipment state-running state-setup state-idle state-starved
  state-blocked state-down state-maintenance state-break state-off state-unknown`.split(/\s+/);

/** Each token's value, and the theme's `name`. */
export const theme = {};

function apply(name) {
  root.dataset.bsTheme = theme.name = name;
  const style = getComputedStyle(root);
  for (const token of TOKENS) theme[token] = style.getPropertyValue(`--${token}`).trim();
  dispatchEvent(new Event("redraw"));
}

apply(localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));

addEventListener("click", ({ target }) => {
  if (target.closest?.("#theme")) apply((localStorage.theme = root.dataset.bsTheme === "dark" ? "light" : "dark"));
});
