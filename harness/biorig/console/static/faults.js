// Showing why a form was refused: in its own words, and beside the field at fault.

import { refusal, sentence } from "./server.js";

const LOOK_AGAIN = "Nothing was done. Look at the page as it is now, and then try again.";

// The server writes `toe > name` for the field toe.name, and `crew` for crew.base64 or crew.text.
function fieldOf(form, path) {
  const [name] = path.split(" > ");
  const all = [...form.querySelectorAll("[name]:not([type=hidden])")];
  const named = all.filter((field) => field.name.split(".")[0] === name);
  const nested = named.find((field) => path !== name && field.name === path.replaceAll(" > ", "."));
  return nested ?? named.find((field) => field.value) ?? named[0];
}

const labelOf = (field) => field.labels[0]?.textContent.trim().split("\n")[0];

function inOwnWords(form, text) {
  return text.replace(/`(\w+)`/g, (_, name) => {
    const field = fieldOf(form, name);
    return field ? `“${labelOf(field) ?? name}”` : name.replaceAll("_", " ");
  });
}

function mark(form, field, detail) {
  const text = sentence(inOwnWords(form, detail).replace(/^is /, "this is "));
  const fault = Object.assign(document.createElement("p"), { className: "fault", role: "alert", textContent: text });
  field.closest("details")?.setAttribute("open", "");
  fault.id = `fault-${document.querySelectorAll(".fault").length}`;
  (field.closest("label") ?? field).after(fault);
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-errormessage", fault.id);
}

export function clearFaults(form) {
  for (const fault of form.querySelectorAll(".fault")) fault.remove();
  for (const field of form.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-errormessage");
  }
}

// What is about no field of the form goes into `answer`.
export function showRefusal(form, answer, error) {
  const faults = (error.faults ?? []).map(({ field, detail }) => [fieldOf(form, field), detail]);
  for (const [field, detail] of faults) if (field) mark(form, field, detail);
  if (faults.length && faults.every(([field]) => field)) return faults[0][0].focus();

  const note = refusal({ message: inOwnWords(form, error.message) });
  if (error.isOutdated) {
    note.append(` ${form.dataset.lookAgain ?? LOOK_AGAIN}`);
    form.dataset.outdated = "";
    document.dispatchEvent(new Event("outdated"));
  }
  if (error.status === 401 && "signedIn" in document.documentElement.dataset) {
    const link = { href: "/sign-in", target: "_blank", textContent: "Sign in, in a new tab" };
    note.append(" ", Object.assign(document.createElement("a"), link));
  }
  answer.replaceChildren(note);
}
