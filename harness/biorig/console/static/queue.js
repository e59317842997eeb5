// Ruling on a case. A ruling is final, so it takes two presses that each stand alone: a choice,
// and Enter. A held key repeats only one of them, and a scanner's keys come too close together.

import { remember } from "./done.js";
import { showRefusal } from "./faults.js";
import { isScanned, types, unlessScanned } from "./scanner.js";
import { call, Refused } from "./server.js";

const ALREADY_RULED = "that case was already ruled on, and the first ruling stands";

const form = document.getElementById("case");
const [record, next] = [form.querySelector("button"), form.querySelector("a.button")];

function choose(radio) {
  if (radio.matches(":disabled")) return;
  radio.checked = true;
  radio.focus({ preventScroll: true });
}

// What a key does, or nothing where it is the browser's. Any other character drops the choice.
function actionOf({ key, target }) {
  if (key === "Enter" || key === " ") {
    const records = target === record || (key === "Enter" && !target.closest("a, button, video, audio"));
    return records ? () => record.click() : null;
  }
  const shortcut = form.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}" i]`);
  if (!shortcut) return () => form.reset();
  return () => (shortcut === next ? next.click() : choose(shortcut));
}

addEventListener("keydown", (event) => {
  const isElsewhere = event.target.closest("dialog, [role=search]");
  if (isElsewhere || !types(event) || event.ctrlKey || event.altKey || event.metaKey) return;
  const action = actionOf(event);
  if (action) event.preventDefault();
  if (isScanned(event, false)) form.reset();
  else if (action && !event.repeat) unlessScanned(action);
});

// The page stays where the ruling was not taken, so that nobody works on unawares.
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    const { json } = await call("POST", form.dataset.action, Object.fromEntries(new FormData(form)));
    if (!json.ruled) throw new Refused(409, ALREADY_RULED);
    remember(form.dataset.done, false);
    return location.assign(next.href);
  } catch (error) {
    showRefusal(form, form.querySelector(".answer"), error);
    if (error.status === 409) {
      form.querySelector("fieldset").disabled = record.disabled = record.hidden = true;
      form.querySelector("#lease").hidden = true;
      next.textContent = "Next case";
      next.focus();
    }
  }
  form.ariaBusy = null;
});

for (const sample of form.querySelectorAll("img, video, audio")) {
  const explain = () => (sample.closest("a") ?? sample).replaceWith(document.getElementById("unshown").content.cloneNode(true));
  if (sample.error || (sample.complete && !sample.naturalWidth)) explain();
  else sample.addEventListener("error", explain);
}
