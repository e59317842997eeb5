// A quote is shown only while the fields are as it was worked out from.

import "./forms.js";

const form = document.getElementById("quote");
const answer = form.querySelector(".answer");
const beside = document.getElementById(form.dataset.with);

let hasChanged = false; // since it was sent

for (const each of [form, beside]) {
  each?.addEventListener("input", () => {
    hasChanged = true;
    answer.replaceChildren();
  });
}
form.addEventListener("submit", () => form.ariaBusy || (hasChanged = false));
new MutationObserver(() => hasChanged && answer.hasChildNodes() && answer.replaceChildren()).observe(answer, {
  childList: true,
});

if (beside) {
  const checked = beside.querySelector(".answer");
  const follow = () => checked.querySelector("[data-version]") && form.requestSubmit();
  new MutationObserver(follow).observe(checked, { childList: true });
} else if ("atOnce" in form.dataset) {
  form.requestSubmit();
}
