// Drawing the bench screen. Whatever the server sent is set as text.

const LEAST_SIZE = 0.4;
const LONG_NAME = 22; // characters
const STATES = { opening: "Opening the bench…", stopping: "Pausing…" };
const PHASES = { present: "Present now", lift: "Lift", wait: "Wait…" };

export const $ = (id) => document.getElementById(id);

// Unchanged text is left alone, or a screen reader would say it again.
export function say(id, text) {
  if ($(id).textContent !== (text ?? "")) $(id).textContent = text ?? "";
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(key, label, onclick) {
  const made = element("button", { onclick }, element("kbd", {}, key), " ", element("span", {}, label));
  if (key === "Space") made.dataset.ready = "";
  else made.setAttribute("aria-keyshortcuts", key);
  return made;
}

export function drawCue(screen) {
  const cue = screen?.cue;
  $("cue").hidden = !cue;
  if (!cue) return;
  const { test, setting, subject } = cue.place;
  $("cue").className = cue.species ? "attack" : "";
  say("place", `${test} › ${setting}`);
  say("subject", cue.species ? `${subject} · ${cue.artefact ?? cue.species}` : subject);
  $("subject").classList.toggle("long", $("subject").textContent.length > LONG_NAME);
  say("task", screen.task);
  say("label", screen.label);
  say("instructions", cue.instructions);
  say("count", screen.count);
  say("time", cue.time && `Time: ${cue.time}`);
  const offerings = Object.entries(screen.offerings);
  $("offerings").replaceChildren(
    ...offerings.map(([modality, what]) => element("li", {}, element("b", {}, modality), `: ${what}`)),
  );
}

// The largest size at which nothing is off the screen.
export function fit() {
  for (let size = 1; size > LEAST_SIZE; size -= 0.05) {
    document.body.style.setProperty("--fit", size);
    if (document.documentElement.scrollHeight <= innerHeight) break;
  }
}

// Unchanged lines are left alone too.
export function list(id, lines) {
  const texts = lines.filter(Boolean);
  if (texts.join() === [...$(id).children].map((item) => item.textContent).join()) return;
  $(id).replaceChildren(...texts.map((text) => element("li", {}, text)));
}

// What stands where the question would, while there is none.
export function waitingFor({ state, ahead, screen }) {
  if (state === "idle") return "";
  if (state === "queued") return `Waiting for the bench, behind ${ahead}`;
  return STATES[state] ?? (screen ? PHASES[screen.phase] : "This bench runs by itself");
}

export const toneOf = (last) => ({ true: "good", false: "bad", null: "open" })[last.is_good_for_toe];

export function inWords({ cue: { place } }) {
  const role = place.role === "trial" ? "TRIAL" : place.role;
  return `${place.subject}, ${place.among ? "bona fide " : ""}${role} ${place.trial}, ATTEMPT ${place.attempt}`;
}

export function drawLast(last) {
  $("last").hidden = !last;
  if (!last) return;
  const ofAttack = last.cue.species && { true: "resisted", false: "not resisted" }[last.is_good_for_toe];
  $("last").className = toneOf(last);
  say("last-word", last.word);
  say("last-note", [ofAttack, last.reason].filter(Boolean).join(": "));
  say("last-of", `Last: ${inWords(last)}`);
}
