// The bench's keyboard, pedals and pointer. Each ends in a button's click, through the latch.

import { press } from "./latch.js";
import { isLearning, jobsOf, learn } from "./pedals.js";

const PRESSABLE = "button, a, [type=checkbox]";
const ANSWERS = { yes: ["m", "y"], no: ["n"], error: ["e"] };

const within = () => document.querySelector("dialog[open]") ?? document.body;

function usable(selector) {
  return [...within().querySelectorAll(selector)].filter((e) => e.offsetParent && !e.disabled);
}

function byShortcut(key) {
  return usable("[aria-keyshortcuts]").find(
    (button) => button.getAttribute("aria-keyshortcuts").toLowerCase() === key.toLowerCase(),
  );
}

const focused = () => document.activeElement.closest(PRESSABLE);

function ready() {
  return within().querySelector("#begin:focus") ?? usable("[data-ready], #measure button")[0];
}

function doJob(job) {
  if (job === "next") {
    const all = usable(`main :is(${PRESSABLE})`);
    return all[(all.indexOf(document.activeElement) + 1) % all.length]?.focus();
  }
  if (job === "press") return (focused() ?? ready())?.click();
  if (job === "ready") return ready()?.click();
  return ANSWERS[job].map(byShortcut).find(Boolean)?.click();
}

// What a key would do, or nothing where it is the browser's.
function actionOf(event) {
  const { key, code, target } = event;
  if (isLearning() && key !== "Escape") return () => learn(code);
  if (event.ctrlKey || event.altKey || event.metaKey) return null;
  const isTyping = target.matches("input:not([type=checkbox]), select, textarea");
  const jobs = jobsOf(code);
  if (jobs.length && !(isTyping && (key.length === 1 || key === "Enter"))) {
    return () => doJob(jobs.length > 1 ? (ready() ? "ready" : "yes") : jobs[0]);
  }
  if (isTyping) {
    const submits = key === "Enter" && target.matches("input[name]");
    return submits ? () => target.form.requestSubmit() : null;
  }
  if (key === "Enter" || key === " ") {
    if (!target.matches("[type=checkbox]")) return () => doJob("press");
    return key === "Enter" ? () => target.form.requestSubmit() : null;
  }
  // Any other character counts as a press, since the next prompt may give it a meaning.
  return key.length === 1 ? () => byShortcut(key)?.click() : null;
}

addEventListener("keydown", (event) => {
  const action = actionOf(event);
  // A key that is still down from the last prompt must not type into a measurement.
  const spills = event.repeat && event.key.length === 1;
  if (action || spills) event.preventDefault();
  if (action && press(event)) action();
});

// A double click, or a tap that bounces. The clicks that keys make have passed the latch already.
document.getElementById("stage").addEventListener(
  "click",
  (event) => {
    if (!event.isTrusted || !event.target.closest(PRESSABLE) || press(event)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
