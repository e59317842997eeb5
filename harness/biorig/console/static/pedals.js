// A pedal is a key. Which job each has is learnt, and kept in this browser.

const dialog = document.getElementById("pedals");
const buttons = [...dialog.querySelectorAll("[data-job]")];

let codes = JSON.parse(localStorage.pedals ?? "{}"); // by job
let learning = null;

function show() {
  localStorage.pedals = JSON.stringify(codes);
  for (const button of buttons) {
    const { job } = button.dataset;
    button.querySelector("kbd").textContent = job === learning ? "tread now" : (codes[job] ?? "none");
  }
}

export const jobsOf = (code) => Object.keys(codes).filter((job) => codes[job] === code);

export const hasPedal = (job) => job in codes;

export const isLearning = () => learning !== null;

// Ready and yes are never asked for together, so one pedal may do both.
export function learn(code) {
  const partner = { ready: "yes", yes: "ready" }[learning];
  for (const job of jobsOf(code)) if (job !== partner) delete codes[job];
  codes[learning] = code;
  learning = null;
  show();
}

dialog.addEventListener("click", ({ target }) => {
  if (target.id === "forget-pedals") codes = {};
  learning = target.closest("[data-job]")?.dataset.job ?? null;
  show();
});
dialog.addEventListener("close", () => {
  learning = null;
  show();
});
show();
