// Loads a kiosk again that a restart has left half loaded. It is part of the page itself, as any file may be missing.
if (location.pathname.endsWith("/kiosk")) {
  const [LOOK_MS, LOOKS_WAITED] = [5000, 12];
  let unwell = 0;
  document.documentElement.classList.add("on-kiosk");
  addEventListener("kiosk-well", () => (unwell = 0));
  setInterval(async () => {
    if (++unwell < LOOKS_WAITED || !location.pathname.endsWith("/kiosk")) return;
    const answer = await fetch("./api/v1/kiosk").catch(() => null);
    if (!answer?.ok) return;
    unwell = 0;
    location.reload();
  }, LOOK_MS);
}
