// The bench's keyboard, pedals and pointer. Each ends in a button's click, through the latch.

import { press } from "./latch.js";
import { hasPedal, isLearning, jobsOf, learn } from "./pedals.js";
import { isScanned, types, unlessScanned } from "./scanner.js";
import { say } from "./screen.js";

const PRESSABLE = "button, a, [type=checkbox]";
const ANSWERS = { yes: ["m", "y", "b"], no: ["n", "a"], attack: ["a"], error: ["e"] };
const WHICH_REJECT = "This TOE has two kinds of reject. Use a key, or give “Rejected as an attack” a pedal.";

const within = () => document.querySelector("dialog[open]") ?? document.body;

let hasTyped = false; // the last key went into a field

const shown = (selector) => [...within().querySelectorAll(selector)].filter((each) => each.offsetParent);
const usable = (selector) => shown(selector).filter((each) => !each.disabled);

function byShortcut(key) {
  return shown("[aria-keyshortcuts]").find(
    (button) => button.getAttribute("aria-keyshortcuts").toLowerCase() === key.toLowerCase(),
  );
}

const focused = () => document.activeElement.closest(PRESSABLE);

function ready() {
  return usable("[data-ready], #measure button, #who:has(#begin:focus, #find-person:focus) #begin")[0];
}

// The button is chosen as the key goes down, so that it cannot be that of a later prompt.
const clicking = (button) => () => button?.dispatchEvent(new Event("wanted", { bubbles: true })) && button.click();

function actionFor(job) {
  if (job === "press") return clicking(focused() ?? ready());
  if (job === "ready") return clicking(ready());
  // One pedal for both would make an APCER error of each attack that the TOE detected.
  const isUnclear = job === "no" && ANSWERS.no.every(byShortcut) && !hasPedal("attack");
  if (isUnclear) return () => say("notice", WHICH_REJECT);
  if (job !== "next") return clicking(ANSWERS[job].map(byShortcut).find(Boolean));
  const all = usable(`main :is(${PRESSABLE})`);
  return () => all[(all.indexOf(document.activeElement) + 1) % all.length]?.focus();
}

const submitting = ({ form }) => clicking(form.querySelector("button:not([type])"));

// What a key would do, or nothing where it is the browser's.
function actionOf({ key, code, target }, isInField) {
  const jobs = jobsOf(code);
  if (jobs.length && !(isInField && types({ key }))) {
    return actionFor(jobs.length > 1 ? (ready() ? "ready" : "yes") : jobs[0]);
  }
  if (isInField) {
    if (key !== "Enter" || !target.matches("input")) return null;
    return target.name ? submitting(target) : () => target.dispatchEvent(new Event("enter"));
  }
  if (key === "Enter" || key === " ") {
    if (!target.matches("[type=checkbox]")) return actionFor("press");
    return key === "Enter" ? submitting(target) : null;
  }
  // Any other character counts as a press, since the next prompt may give it a meaning.
  return key.length === 1 ? clicking(byShortcut(key)) : null;
}

addEventListener("keydown", (event) => {
  const { key, code, target } = event;
  if (isLearning() && key !== "Escape") {
    event.preventDefault();
    return press(event) && learn(code);
  }
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  const isInField = target.matches("input:not([type=checkbox]), select, textarea");
  const isScanners = !target.matches("textarea") && isScanned(event, isInField);
  const action = isScanners ? null : actionOf(event, isInField);
  // A key that is still down from the last prompt must not type into a measurement.
  const spills = event.repeat && key.length === 1;
  if (action || spills || isScanners) event.preventDefault();
  if (!action && !types(event)) return;

  const endsTyping = hasTyped && isInField && key === "Enter" && !event.repeat;
  hasTyped = isInField && key.length === 1 && !spills;
  if (!(press(event) || endsTyping) || !action) return;
  if (types(event)) unlessScanned(action);
  else action();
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
