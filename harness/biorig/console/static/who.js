// "Who is here now": the people to tick, of a crew that may be thousands.
//
// Those who are here are ticked at once, so that nothing depends on when the list arrives.

import { $, element, say } from "./screen.js";
import { call, refusal } from "./server.js";
import { standing } from "./standing.js";

const [dialog, people, find, begin] = ["who", "people", "find-person", "begin"].map($);
const form = dialog.querySelector("form");
const { user } = document.body.dataset;

let listed; // settles once the list has come
let filledWith;
let isEmptied; // all who were here have left the crew, which must not turn into everybody

const folded = (text) => text.normalize().trim().toLowerCase();
const boxes = () => [...people.querySelectorAll("input")];

function add(person, checked) {
  const box = element("input", { type: "checkbox", name: "present", value: person, checked });
  box.dataset.as = "item";
  people.append(element("label", { className: "check" }, box, " ", person));
  return box;
}

function show() {
  const ticked = boxes().filter((box) => box.checked);
  const names = ticked.length > 3 ? `${ticked.length} people` : ticked.map((box) => box.value).join(", ");
  const isNobody = isEmptied && !names;
  begin.textContent = `Start with ${names || (isNobody ? "nobody" : "everybody")}`;
  $("nobody").value = isNobody ? "[]" : "";
  $("untick").textContent = isNobody ? "Everybody is here" : "Untick all";
  $("untick").disabled = !names && !isNobody;
  for (const box of boxes()) box.parentNode.hidden = !folded(box.value).includes(folded(find.value));
}

// Gives each person's box by their folded ids.
async function list() {
  const byId = new Map();
  const mine = filledWith;
  try {
    const { json } = await call("GET", people.dataset.from);
    if (mine !== filledWith) return byId;
    const shown = new Map(boxes().map((box) => [box.value, box]));
    const rows = json.map(([person, subjects]) => [shown.get(person) ?? add(person, false), subjects]);
    for (const [box, subjects] of rows) for (const id of subjects) byId.set(folded(id), box);
    for (const [box] of rows) byId.set(folded(box.value), box);
  } catch (error) {
    people.append(refusal(error));
  }
  show();
  return byId;
}

function warn() {
  const { mark, state, tester, in_hand: inHand } = standing.sitting;
  const isAnothers = tester && tester !== user;
  form.seen_mark.value = mark;
  form.bench.closest("label").hidden = state !== "idle"; // a sitting cannot move
  if (state !== "idle") form.bench.value = "";
  const cost = `${isAnothers ? "Taking over" : "Any change here"} makes it VOID, which may raise an open point.`;
  say("who-warning", [
    isAnothers && `You take over from ${tester}.`,
    inHand && `An ATTEMPT is open. ${cost} If you can, let it be answered first.`,
  ].filter(Boolean).join(" "));
}

const options = () => JSON.stringify([standing.present, standing.practice, standing.attacker]);

function fill() {
  filledWith = { options: options() };
  find.value = "";
  say("found", "");
  people.replaceChildren();
  for (const person of standing.present ?? []) add(person, true);
  isEmptied = standing.present?.length === 0;
  form.practice.value = standing.practice || "";
  form.attacker.value = standing.attacker ?? "";
  form.forget_lost.checked = false;
  show();
  listed = list();
}

// A badge must be somebody's whole id. What a person types need only leave one in the list.
async function tick(ids, mayBePart) {
  say("found", `Looking for ${ids[0]}…`);
  begin.disabled = true;
  const byId = await listed;
  begin.disabled = false;
  const parts = boxes().filter((box) => mayBePart && folded(box.value).includes(folded(ids[0])));
  const box = ids.map((id) => byId.get(folded(id))).find(Boolean) ?? (parts.length === 1 ? parts[0] : null);
  if (box) box.checked = true;
  const unknown = `Nobody in the crew who has consented has the id ${ids[0]}.`;
  say("found", box ? `${box.value} is ticked.` : parts.length ? "Several people match." : unknown);
  $("found").className = box ? "" : "fault";
  show();
}

dialog.addEventListener("open", () => {
  fill();
  warn();
});
document.addEventListener("standing", () => {
  if (!dialog.open || !("outdated" in form.dataset)) return;
  delete form.dataset.outdated; // a second try is for things as they are now
  if (filledWith.options !== options()) fill();
  warn();
});
dialog.addEventListener("input", show);
dialog.addEventListener("scan", ({ detail }) => {
  tick([detail, find.value], false);
  find.value = "";
});
find.addEventListener("enter", () => {
  if (find.value.trim()) tick([find.value], true);
  else begin.click();
  find.value = "";
});
$("untick").onclick = () => {
  for (const box of boxes()) box.checked = false;
  isEmptied = false;
  show();
  find.focus();
};
