// Checking evidence. The file is sent as it is, since it may be large.

import { clearFaults, showRefusal } from "./faults.js";
import { call, Refused } from "./server.js";

const form = document.getElementById("check");
const answer = form.querySelector(".answer");
const { bundle, fingerprint } = form.elements;
let turn = 0; // so that an answer about an earlier file is dropped

function clear() {
  answer.replaceChildren();
  clearFaults(form);
  form.ariaBusy = null;
  return ++turn;
}

const refused = (detail) => new Refused(0, detail, { errors: [{ field: bundle.name, detail }] });

async function check(file) {
  const most = Number(form.dataset.mostBytes);
  if (!file.size) throw refused("is empty");
  if (file.size > most) throw refused(`is above the limit of ${most / 2 ** 20} MiB`);
  await file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(refused("it has changed or gone; choose it again")));
  const url = `${form.action}?${new URLSearchParams({ fingerprint: fingerprint.value })}`;
  return call("POST", url, file, { headers: { "Content-Type": "application/octet-stream" } });
}

form.addEventListener("input", clear);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  event.stopPropagation(); // or forms.js would send it too
  if (form.ariaBusy) return;
  const mine = clear();
  form.ariaBusy = "true";
  answer.append(Object.assign(document.createElement("p"), { className: "waiting", textContent: "Checking…" }));
  const result = await check(bundle.files[0]).catch((error) => ({ error }));
  if (mine !== turn) return;
  clear();
  if (result.error) showRefusal(form, answer, result.error);
  else answer.innerHTML = result.html;
  answer.firstElementChild?.scrollIntoView({ block: "nearest" });
});
