// Streams a chosen or dropped file straight to the API. Through Dash it would be held in memory twice.

function send(zone, file) {
  const options = [...zone.querySelectorAll("[name]")].map(({ name, value }) => [name, value]);
  const status = zone.querySelector(".sending");
  const request = new XMLHttpRequest(); // fetch cannot report an upload's progress
  const bar = Object.assign(document.createElement("progress"), { ariaLabel: `Sending ${file.name}` });
  const cancel = Object.assign(document.createElement("button"), {
    className: "btn btn-sm btn-quiet",
    textContent: "Cancel",
    onclick: () => request.abort(),
  });
  status.className = "sending job";
  status.replaceChildren(`Sending ${file.name}`, cancel, bar);

  function finish(problem) {
    status.className = problem ? "sending notice danger" : "sending";
    status.textContent = problem ?? "";
    if (!problem) zone.closest('[data-answers="on-top"]')?.firstChild.scrollIntoView({ block: "nearest" });
  }
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => Object.assign(bar, { max: total, value: loaded });
  request.onload = () => finish(request.status === 200 ? null : (request.response?.error ?? request.statusText));
  request.onerror = () => finish(`${file.name} could not be sent. Check the connection, and try again.`);
  request.onabort = () => finish(null);
  request.open("PUT", `${zone.dataset.upload}${encodeURIComponent(file.name)}?${new URLSearchParams(options)}`);
  request.send(file);
}

const zoneOf = (target) => target.closest?.(".drop")?.closest("[data-upload]");

addEventListener("click", ({ target }) => {
  const zone = zoneOf(target);
  if (!zone) return;
  const chooser = Object.assign(document.createElement("input"), { type: "file" });
  chooser.onchange = () => send(zone, chooser.files[0]);
  chooser.click();
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault(); // a near miss must not make the browser leave the page for the file
  const zone = document.querySelector("[data-upload]");
  if (zone) send(zone, file);
});
