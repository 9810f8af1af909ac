// An asset's alarm links to /?asset=ID. The live plan follows that asset, once it is there and has a frame.
import { follow } from "../found.js";

let asked = null;

export const followAsked = (search) => (asked = new URLSearchParams(search).get("asset"));

addEventListener("frame", () => {
  if (!asked || !document.getElementById("found")) return;
  follow({ type: "asset", id: asked });
  asked = null;
});
