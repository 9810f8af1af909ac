// Loads a page again when it reconnects to a site that was imported meanwhile: all that it holds is of the old one.
const importedAt = () =>
  fetch("./api/v1/site/import")
    .then(async (answer) => (await answer.json()).imported_s)
    .catch(() => null);

const atLoad = importedAt();
addEventListener("connected", async () => {
  const [before, now] = [await atLoad, await importedAt()];
  if (now && now !== before) location.reload();
});
