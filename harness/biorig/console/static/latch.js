// One press does one thing, however long it is held and however it bounces.
//
// The latch is armed only when nothing is held, and neither the keys nor the prompt have changed
// for a moment. Some pedals repeat without saying so, and some as whole presses: both are covered.

const QUIET_MS = 300;

const held = new Set();
let timer;

export function disarm() {
  delete document.body.dataset.armed;
  clearTimeout(timer);
  if (!held.size) timer = setTimeout(() => (document.body.dataset.armed = ""), QUIET_MS);
}

// Whether this press counts. A click has no key, and so no release.
export function press(event) {
  const counts = "armed" in document.body.dataset && !event.repeat;
  if (event.type === "keydown") held.add(event.code);
  disarm();
  return counts;
}

addEventListener("keyup", ({ code }) => held.delete(code) && disarm(), true);
addEventListener("blur", () => {
  if (!held.size) return;
  held.clear(); // their release will go to another window
  disarm();
});
disarm();
