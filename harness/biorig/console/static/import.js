// Import a table: the choices of a reading go back as its layout, and only what was read is imported.

const form = document.getElementById("import");
const answer = form.querySelector(".answer");
const mapping = document.getElementById("mapping");

let hasChanged = false; // since it was sent

function hidden(name, value) {
  const field = Object.assign(document.createElement("input"), { type: "hidden", name, value: JSON.stringify(value) });
  field.dataset.as = "verbatim";
  return field;
}

function chosen() {
  const layout = { columns: {}, ignore: [], words: {}, constants: {} };
  for (const { value, dataset } of mapping.querySelectorAll("select, input")) {
    if (dataset.header) (value ? (layout.columns[value] ??= []) : layout.ignore).push(dataset.header);
    else if (dataset.word && value) (layout.words[dataset.column] ??= {})[dataset.word] = value;
    else if (dataset.constant && value) layout.constants[dataset.constant] = value;
  }
  for (const column of Object.keys(layout.columns)) delete layout.constants[column];
  return layout;
}

form.addEventListener("input", ({ target }) => {
  hasChanged = true;
  answer.replaceChildren();
  // A corrected file keeps the choices that were made for it.
  const read = `${form.elements["table.base64"].value} ${form.elements["layout.sheet"].value}`;
  if (read !== mapping.dataset.of) mapping.replaceChildren();
  mapping.dataset.of = read;
  if (target.name === "profile") form.elements["profile.base64"].value = "";
  if (target.name === "profile.base64") form.elements.profile.value = "";
});

form.addEventListener("submit", () => {
  hasChanged = false;
  for (const field of mapping.querySelectorAll("[type=hidden]")) field.remove();
  mapping.append(...Object.entries(chosen()).map(([key, value]) => hidden(`layout.${key}`, value)));
});

new MutationObserver(() => {
  const choices = answer.querySelector("[data-mapping]");
  if (!choices) return;
  if (hasChanged) return answer.replaceChildren();
  const isFirst = !mapping.querySelector("[data-mapping]");
  mapping.replaceChildren(choices);
  (isFirst ? mapping : answer).scrollIntoView({ block: isFirst ? "start" : "nearest" });
}).observe(answer, { childList: true });
