// The dialogs that add and change the lab's pictures.

import { Framer } from "./framer.js";

for (const dialog of document.querySelectorAll("#add-picture, #change-picture")) {
  const framer = new Framer(dialog.querySelector(".framer"));
  const file = dialog.querySelector("[type=file]");
  let kept; // the address of the picture that is being changed
  const show = () => framer.show(file.files[0] ?? kept);
  file.addEventListener("change", show);
  dialog.addEventListener("open", () => {
    kept = dialog.querySelector("form").getAttribute("action").match(/(.*)\/replace$/)?.[1];
    show();
  });
}
