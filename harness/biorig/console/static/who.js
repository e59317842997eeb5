// "Who is here now": the people to tick, of a crew that may be thousands.

import { call, refusal } from "./server.js";

const [dialog, people, find, begin] = ["who", "people", "find-person", "begin"].map((id) =>
  document.getElementById(id),
);

const folded = (text) => text.normalize().trim().toLowerCase();
const boxes = () => [...people.querySelectorAll("input")];

function show() {
  const ticked = boxes().filter((box) => box.checked);
  const names = ticked.length > 3 ? `${ticked.length} people` : ticked.map((box) => box.value).join(", ");
  begin.textContent = `Start with ${names || "everybody"}`;
  for (const box of boxes()) box.parentNode.hidden = !folded(box.value).includes(folded(find.value));
}

dialog.addEventListener("open", async () => {
  find.value = "";
  people.replaceChildren();
  show();
  try {
    people.innerHTML = (await call("GET", people.dataset.from)).html;
  } catch (error) {
    people.replaceChildren(refusal(error));
  }
  show();
});
dialog.addEventListener("input", show);

// It suits a badge scanner too, which types an id and Enter.
find.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  const found = boxes().filter((box) => !box.parentNode.hidden);
  const exact = found.find((box) => folded(box.value) === folded(find.value));
  const box = exact ?? (found.length === 1 && find.value ? found[0] : null);
  if (!box) return;
  box.checked = true;
  find.value = "";
  show();
});
