// navigator.clipboard exists only over HTTPS and on localhost, and most plants serve the twin over neither.
addEventListener("click", ({ target }) => {
  const button = target.closest?.(".token-copy");
  if (!button) return;
  button.parentElement.querySelector("input").select();
  if (!document.execCommand("copy")) return; // it stays selected, to be copied by hand
  button.focus();
  button.dataset.copied = "";
  setTimeout(() => delete button.dataset.copied, 2000);
});

/** On a phone, a new token is drawn below the edge of the screen. */
export const reveal = () => document.getElementById("token-made")?.scrollIntoView({ block: "nearest" });
