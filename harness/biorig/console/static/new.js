// New evaluation: a plan is shown only while the form is as it was checked.

const form = document.getElementById("new");
const answer = form.querySelector(".answer");
const { profile: profiles, level } = form.elements;

let hasChanged = false; // since it was sent
let hasOwnLevel = false; // until one is chosen, it is the bundled profile's

const documentOf = (field) => /^(profile|crew)\b/.exec(field.name)?.[0];

form.addEventListener("input", ({ target }) => {
  hasChanged = true;
  answer.replaceChildren();
  hasOwnLevel ||= target === level;
  if (target === profiles && !hasOwnLevel) level.value = profiles.selectedOptions[0].dataset.level ?? "";
  // A document that can be given in two ways is given in the one that was used last.
  for (const other of form.elements) {
    if (other !== target && documentOf(target) && documentOf(other) === documentOf(target)) other.value = "";
  }
});

form.addEventListener("submit", () => {
  hasChanged = false;
  form.elements.profile_version.value = profiles.selectedOptions[0].dataset.version ?? "";
});

new MutationObserver(() => {
  const plan = answer.querySelector("[data-version]");
  if (plan && hasChanged) answer.replaceChildren();
  else if (plan) profiles.selectedOptions[0].dataset.version = plan.dataset.version;
}).observe(answer, { childList: true });
