// The dialog of a ruling asks what the ruling would do. Until it can say so, it cannot be sent.

import { call, refusal } from "./server.js";

for (const part of document.querySelectorAll("[data-forecast]")) {
  const dialog = part.closest("dialog");
  const { point, upheld } = part.closest("form").elements;
  const submit = dialog.querySelector("button:not([type=button])");
  let latest;

  async function load() {
    submit.disabled = true;
    part.innerHTML = '<p class="waiting">Working out what this would do…</p>';
    const query = new URLSearchParams({ point: point.value, upheld: upheld.value });
    const asked = (latest = call("GET", `${part.dataset.forecast}?${query}`));
    const { html, error } = await asked.catch((error) => ({ error }));
    if (asked !== latest) return; // it was opened again, perhaps for another point
    if (error) part.replaceChildren(refusal(error));
    else part.innerHTML = html;
    submit.disabled = Boolean(error);
  }

  dialog.addEventListener("open", load);
  document.addEventListener("outdated", () => dialog.open && load());
}
