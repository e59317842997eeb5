// Forms go to the server as JSON, and dialogs hold most of them.

import { remember } from "./done.js";
import { clearFaults, showRefusal } from "./faults.js";
import { call } from "./server.js";
import { labelCells } from "./tables.js";

const MAX_FILE_MB = 12; // as base64, that is the server's limit of a request

const READERS = {
  json: JSON.parse,
  verbatim: (text) => Object.freeze(JSON.parse(text)), // JSON whose keys may be numbers
  fields: JSON.parse,
  "json-item": JSON.parse,
  "number-item": Number,
  "text-item": String,
  // The point is moved, since dividing would not give back the very rate that was shown.
  percent: (text) => Number(text.replace(/(?:e(.*))?$/i, (_, exponent = 0) => `e${exponent - 2}`)),
  lines: (text) => text.split("\n").map((line) => line.trim()).filter(Boolean),
  numbers: (text) => text.split(/[ ,]+/).filter(Boolean).map(Number),
};

export function base64(file) {
  if (file.size > MAX_FILE_MB * 1e6) throw new Error(`${file.name} is above ${MAX_FILE_MB} MB.`);
  if (!file.size) throw new Error(`${file.name} is empty.`);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").pop());
    reader.onerror = () => reject(new Error(`${file.name} has changed or gone; choose it again.`));
    reader.readAsDataURL(file);
  });
}

// Undefined for a field that is left out.
async function valueOf(field) {
  const isHidden = field.closest("[data-revealed]")?.offsetParent === null;
  const isTickable = ["checkbox", "radio"].includes(field.type);
  if (isHidden || !field.value.trim() || (isTickable && !field.checked)) return undefined;
  if (field.type === "file") return base64(field.files[0]);
  if (field.type === "number" && !field.dataset.as) return field.valueAsNumber;
  if (field.type === "checkbox" && !field.dataset.as) return true;
  return (READERS[field.dataset.as] ?? String)(field.value);
}

// A table whose keys are numbers is a list.
function withLists(value) {
  if (value?.constructor !== Object || Object.isFrozen(value)) return value;
  const entries = Object.entries(value).map(([key, each]) => [key, withLists(each)]);
  return /^\d+$/.test(entries[0]?.[0]) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
}

async function bodyOf(form) {
  const beside = document.getElementById(form.dataset.with); // whose fields it sends too
  const body = beside ? await bodyOf(beside) : {};
  for (const field of form.querySelectorAll("[name]")) {
    const value = await valueOf(field);
    if (value === undefined) continue;
    const [name, ...within] = field.name.split(".");
    const last = within.pop();
    if (field.dataset.as === "fields") Object.assign(body, value);
    else if (field.dataset.as?.endsWith("item")) (body[name] ??= []).push(value);
    else if (!last) body[name] = value;
    else if (typeof body[name] === "string") throw new Error(`Choose a ${name} or a file, not both.`);
    else [name, ...within].reduce((table, key) => (table[key] ??= {}), body)[last] = value;
  }
  return withLists(body);
}

// A segment such as `:key` is taken out of `values`.
function filled(url, values) {
  return url.replace(/\/:(\w+)/, (_, name) => {
    const value = values[name];
    delete values[name];
    return `/${encodeURIComponent(value)}`;
  });
}

// A dialog that has had its answer shows only that, and cannot be sent again.
function conclude(dialog, form) {
  form.dataset.answered = "";
  form.querySelector("[data-closes]").focus();
  dialog.addEventListener("close", () => location.reload());
}

function updateRequired(form) {
  for (const field of form.querySelectorAll("[data-required-without]")) {
    field.required = !form.elements[field.dataset.requiredWithout].value;
  }
}

// HTML that comes back is shown in the form. Otherwise the page is loaded again, or the next one.
async function submit(form, button) {
  const answer = form.querySelector(".answer") ?? document.getElementById("problem");
  const dialog = form.closest("dialog");
  answer.replaceChildren();
  clearFaults(form);
  form.ariaBusy = "true";
  try {
    const body = await bodyOf(form);
    const url = filled(button?.getAttribute("formaction") ?? form.getAttribute("action"), body);
    const { json, html } = await call(form.dataset.method ?? "POST", url, body).finally(() =>
      answer.replaceChildren(), // it may say that the change waits
    );
    if (html) {
      answer.innerHTML = html;
      labelCells(answer);
      if (dialog) conclude(dialog, form);
    } else if ("stays" in form.dataset) {
      dialog.close();
    } else {
      remember(json?.done ?? form.dataset.done, !form.dataset.then);
      if (form.dataset.then) location.assign(filled(form.dataset.then, json));
      else location.reload();
      return; // it stays busy, so that it is not sent twice
    }
  } catch (error) {
    showRefusal(form, answer, error);
  }
  form.ariaBusy = null;
  if ((button || dialog) && answer.hasChildNodes()) answer.scrollIntoView({ block: "nearest" });
}

function open(opener) {
  const { opens, fill, about, action } = opener.dataset;
  const dialog = document.getElementById(opens);
  const form = dialog.querySelector("form");
  // What was typed stays for a second try, after a look at what a colleague changed.
  if (fill && !("outdated" in form.dataset && form.dataset.filled === fill)) form.reset();
  delete form.dataset.outdated;
  form.dataset.filled = fill;
  if (form.elements.seen) form.elements.seen.value = document.body.dataset.seen;
  clearFaults(form);
  for (const [name, value] of Object.entries(JSON.parse(fill ?? "{}"))) {
    form.elements[name].value = value;
  }
  updateRequired(form);
  if (action) form.setAttribute("action", action);
  form.querySelector(".about")?.replaceChildren(about ?? "");
  form.querySelector(".answer")?.replaceChildren();
  dialog.showModal();
  dialog.dispatchEvent(new Event("open"));
}

document.addEventListener("submit", (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  event.preventDefault();
  const form = event.target;
  if (!form.ariaBusy && !("answered" in form.dataset)) submit(form, event.submitter);
});

document.addEventListener("change", ({ target }) => target.form && updateRequired(target.form));

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) open(opener);
  target.closest("[data-closes]")?.closest("dialog").close();
});
