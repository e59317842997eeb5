// The dialog that authorises a report: which report it signs, and the pictures that go in.

import { Framer } from "./framer.js";
import { call, refusal } from "./server.js";

// A draft that was read decides. Without one, it is the report that the dialog stated as it opened.
function pinTheReport(dialog) {
  const form = dialog.querySelector("form");
  const stated = () => document.getElementById("signs").dataset;
  const pin = () => {
    const { seen, basis, done } = stated();
    form.elements.seen.value = seen;
    form.elements.basis.value = basis;
    form.dataset.done = done;
  };
  dialog.addEventListener("open", pin);
  form.addEventListener("submit", () => "wasRead" in stated() && pin());
}

// Those that are ticked stay, whatever is looked for next.
function offerPictures(chooser) {
  const [list, none, more, count] = [".pictures", ".none", ".more", ".count"].map((each) => chooser.querySelector(each));
  let turn = 0; // so that an answer that was overtaken is dropped

  async function load(before) {
    const mine = ++turn;
    const asked = new URLSearchParams(before ? { before } : {});
    for (const field of chooser.querySelectorAll("[data-filter]")) asked.set(field.dataset.filter, field.value);
    const { html, error } = await call("GET", `${chooser.dataset.from}?${asked}`).catch((error) => ({ error }));
    if (mine !== turn) return;
    for (const each of [...list.children]) {
      if (!each.dataset.picture || !(before || each.querySelector(":checked"))) each.remove();
    }
    if (error) return list.append(refusal(error));
    const found = new DOMParser().parseFromString(html, "text/html").body.firstElementChild;
    const added = [...found.children].filter((each) => !list.querySelector(`[data-picture="${CSS.escape(each.dataset.picture)}"]`));
    none.hidden = found.children.length > 0;
    list.append(...added);
    if (before) added[0]?.querySelector("input").focus();
    more.value = found.dataset.more;
    more.hidden = !more.value;
  }

  chooser.addEventListener("toggle", () => chooser.open && load());
  more.addEventListener("click", () => load(more.value));
  chooser.querySelector(".all-artefacts")?.addEventListener("click", () => {
    for (const box of list.querySelectorAll("[data-artefact] input:not(:checked)")) box.click();
  });
  chooser.addEventListener("input", ({ target }) => {
    if (target.dataset.filter) load();
    const ticked = list.querySelectorAll(":checked").length;
    count.textContent = ticked ? `(${ticked} chosen)` : "";
  });
  // Enter in a filter must not sign the report.
  chooser.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input, select") && event.preventDefault());
}

// The crop and the masks go into the checkbox's value, and the server's own result into its picture.
function offerFraming(chooser, dialog) {
  const framer = new Framer(dialog.querySelector(".framer"));
  let choice;
  chooser.addEventListener("click", ({ target }) => {
    if (!target.matches(".choice button")) return;
    choice = target.closest(".choice");
    framer.show(choice.dataset.picture, JSON.parse(choice.querySelector("input").value));
    dialog.showModal();
  });
  dialog.addEventListener("submit", () => {
    const { crop, masks } = framer.framing;
    const box = choice.querySelector("input");
    Object.assign(box, { value: JSON.stringify({ ...JSON.parse(box.value), crop, masks }), checked: true });
    box.dispatchEvent(new Event("input", { bubbles: true }));
    const areas = new URLSearchParams([...(crop ? [["crop", crop]] : []), ...masks.map((mask) => ["mask", mask])]);
    choice.querySelector("img").src = `${choice.dataset.picture}&${areas}`;
  });
}

const dialog = document.getElementById("authorise");
if (dialog) {
  pinTheReport(dialog);
  offerPictures(document.getElementById("pictures"));
  offerFraming(document.getElementById("pictures"), document.getElementById("frame-picture"));
}
