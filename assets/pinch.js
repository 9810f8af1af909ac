// Two fingers on a plot. Plotly knows only of one.

function between([first, second]) {
  return {
    clientX: (first.clientX + second.clientX) / 2,
    clientY: (first.clientY + second.clientY) / 2,
    spreadPx: Math.max(1, Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY)),
  };
}

/** `begin(plot, fingers)` returns the function that follows the fingers from then on. */
export function watchPinches(currentPlot, begin) {
  let follow = null;

  function land(event) {
    const plot = currentPlot();
    follow = null;
    if (event.touches.length < 2 || ![...event.touches].every(({ target }) => plot?.contains(target))) return;
    event.stopPropagation();
    document.dispatchEvent(new MouseEvent("mouseup")); // ends the pan that the first finger began
    follow = begin(plot, between(event.touches));
  }

  addEventListener("touchstart", land, { capture: true });
  addEventListener("touchmove", ({ touches }) => touches.length > 1 && follow?.(between(touches)));
  for (const type of ["touchend", "touchcancel"]) addEventListener(type, () => (follow = null));
}
