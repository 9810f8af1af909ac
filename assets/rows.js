// Live lists move up. Neither a click nor the second half of a double click may meet another row than was meant.
const AIMING_MS = 1200;

let aimedMs = -Infinity;
let clickedButton = null;

/** While the pointer makes for a row, the feed leaves the lists as they are. */
export const aiming = () => performance.now() - aimedMs < AIMING_MS;

for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, ({ target, timeStamp }) => (aimedMs = target.closest?.(".rows") ? timeStamp : -Infinity));
}

function click(event) {
  const button = event.target.closest?.(".rows button");
  if (button && event.detail > 1 && button !== clickedButton) return event.stopPropagation();
  clickedButton = button;
  aimedMs = -Infinity;
}

addEventListener("click", click, { capture: true });
