// Editing a profile: it is checked as it is typed, and no refusal loses the text.

import { remember } from "./done.js";
import { clearFaults, showRefusal } from "./faults.js";
import { call, refusal, sentence } from "./server.js";
import { labelCells } from "./tables.js";

const PAUSE_MS = 400;
const NO_VERSION = "none";

const [form, file, fault, plan, theirs, question] = ["editor", "file", "fault", "plan", "theirs", "replace"].map(
  (id) => document.getElementById(id),
);
const { key, profile: text } = form.elements;
const answer = form.querySelector(".answer");

const known = new Map([[form.dataset.key, form.dataset]]); // the stored profiles that its user has seen
let savedText = text.value;
let timer;

function goTo(line) {
  const lines = text.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  text.focus();
  text.setSelectionRange(start, start);
  text.scrollTop = (text.scrollHeight * (line - 4)) / lines.length;
}

function showFault(error) {
  const words = sentence(error.faults?.[0]?.detail ?? error.message);
  const note = Object.assign(document.createElement("p"), { className: "note bad small", textContent: words });
  const [, line] = /\(at line (\d+)/.exec(words) ?? [];
  if (line) {
    const button = { type: "button", textContent: `Go to line ${line}`, onclick: () => goTo(line) };
    note.append(Object.assign(document.createElement("button"), button));
  }
  fault.replaceChildren(note);
}

async function check() {
  const checked = text.value;
  const asking = checked.trim() ? call("POST", "/profile-editor", { text: checked }) : Promise.resolve({});
  const { html, error } = await asking.catch((error) => ({ error }));
  if (checked !== text.value) return; // a later check is on its way
  plan.innerHTML = html ?? '<p class="empty">It appears once the text is valid.</p>';
  labelCells(plan);
  plan.ariaBusy = null;
  if (error) showFault(error);
  else fault.replaceChildren();
}

function checkSoon() {
  plan.ariaBusy = "true";
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE_MS);
}

function mayReplace(seen) {
  question.querySelector(".about").textContent = `${seen.key}: ${seen.name}`;
  question.returnValue = "";
  question.showModal();
  return new Promise((resolve) => (question.onclose = () => resolve(question.returnValue === "replace")));
}

// Gives the profile that now has the key, and takes it as seen.
async function lookAgain(url, chosen) {
  const { json } = await call("GET", url).catch(() => ({}));
  known.set(chosen, json && { key: chosen, version: json.version, name: json.plan.profile });
  return json;
}

async function save() {
  const chosen = key.value;
  const url = `/api/v1/profiles/${encodeURIComponent(chosen)}`;
  const seen = known.get(chosen);
  if (seen && !(await mayReplace(seen))) return;
  try {
    const { json } = await call("PUT", url, { text: text.value, seen: seen?.version ?? NO_VERSION });
    savedText = text.value;
    remember(`The profile is saved, and goes by “${json.plan.profile}”.`, false);
    location.assign(`/profiles/${json.key}`);
  } catch (error) {
    if (error.faults?.[0]?.field === "profile") {
      showFault({ message: `nothing was saved: ${error.faults[0].detail}` });
      return text.focus();
    }
    if (!error.isOutdated) return showRefusal(form, answer, error);
    const stored = await lookAgain(url, chosen);
    if (stored && !seen) return save();
    const next = stored ? "Save again to replace theirs, or choose another key." : "Save again to store it anew.";
    answer.replaceChildren(refusal({ message: `${error.message} Your text is still here. ${next}` }));
    theirs.hidden = !stored;
    theirs.querySelector("pre").textContent = stored?.text;
  }
}

// As the server reads a file: UTF-16 with its mark, UTF-8, or else Windows' Western code page.
function decoded(bytes) {
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
  try {
    return new TextDecoder(marked ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

file.addEventListener("change", async () => {
  const [chosen] = file.files;
  if (!chosen || (text.value !== savedText && !confirm("Discard the text that you have not saved?"))) return;
  text.value = decoded(new Uint8Array(await chosen.arrayBuffer()));
  file.value = "";
  checkSoon();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  answer.replaceChildren();
  clearFaults(form);
  form.ariaBusy = "true";
  await save();
  form.ariaBusy = null;
});

text.addEventListener("input", checkSoon);
addEventListener("beforeunload", (event) => text.value === savedText || event.preventDefault());
check();
