// A badge scanner is a keyboard that types far quicker than a person. Nothing it types is an answer.
//
// Its first key looks like any other, so a key acts only once no other has followed it closely.

const FOLLOWS_MS = 120;
const TYPING_MS = 50; // nobody types with less between keys, on average
const MOST_BOUNCE_MS = 400;

let run = null; // the keys that have followed each other closely
let pending; // what the run's first key is to do
let timer;

export const types = ({ key }) => key.length === 1 || key === "Enter";

function settle() {
  clearTimeout(timer);
  if (pending) timer = setTimeout(act, FOLLOWS_MS);
}

function act() {
  const action = pending;
  pending = null;
  action?.();
}

// Does it, unless the key turns out to be the first of a badge.
export function unlessScanned(action) {
  pending = action;
  settle();
}

// Takes each key. Returns whether it is a scanner's, and tells of a whole badge by `scan`.
export function isScanned({ key: pressed, target, timeStamp, repeat }, isInField) {
  const goesOn = run && timeStamp - run.last <= FOLLOWS_MS;
  const key = pressed === "Tab" && goesOn && run.isMixed && run.keys.at(-1) !== "Enter" ? "Enter" : pressed; // some end in Tab
  if (repeat || !types({ key })) return false;
  if (!goesOn) run = { began: timeStamp, keys: [] };
  if (run.field !== target) Object.assign(run, { field: target, before: target.value });
  run.last = timeStamp;
  run.keys.push(key);
  run.isMixed ||= key !== run.keys[0]; // the same key again is a bounce
  if (run.isMixed) pending = null;
  if (timeStamp - run.began < MOST_BOUNCE_MS) settle();

  const isQuick = timeStamp - run.began < TYPING_MS * (run.keys.length - 1);
  const endsTyping = run.keys.length === 2 && target.value?.length > 1; // a last letter, and Enter
  if (!run.isMixed || (isInField && !(isQuick && key === "Enter" && !endsTyping))) return false;
  const badge = run.keys.filter((each) => each !== "Enter").join("");
  if (key === "Enter" && run.keys.at(-2) !== "Enter") {
    if (isInField && !("takesBadges" in target.dataset)) target.value = run.before;
    target.dispatchEvent(new CustomEvent("scan", { detail: badge, bubbles: true }));
  }
  return true;
}
