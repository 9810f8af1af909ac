// Holding goes straight to the API, because the operator must be told if it did not arrive.
const ANSWER_WITHIN_MS = 3000;
const ACTIONS = {
  hold: { method: "PUT", failure: "The robots are NOT held: the twin did not confirm it. Stop them by hand." },
  release: { method: "DELETE", failure: "The robots are still held: the twin did not confirm the release." },
};

addEventListener("click", async ({ target }) => {
  const action = ACTIONS[target.closest?.("#hold, #release")?.id];
  if (!action) return;
  const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
  const answer = await fetch("./api/v1/hold", { method: action.method, signal }).catch(() => null);
  window.dash_clientside.set_props("problem", { children: action.failure, is_open: !answer?.ok, duration: null });
});
