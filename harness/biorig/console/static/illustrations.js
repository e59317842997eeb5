// The dialogs that add and change the lab's pictures.

import { base64 } from "./forms.js";
import { Framer } from "./framer.js";
import { call } from "./server.js";

// A browser may turn a file another way than the server does, and then a mask would miss.
async function upright(file) {
  const pictures = document.querySelector("#add-picture form").getAttribute("action");
  const { json } = await call("POST", `${pictures}/upright`, { file: { base64: await base64(file) } });
  return new Blob([Uint8Array.from(atob(json.base64), (byte) => byte.charCodeAt())], { type: json.media_type });
}

for (const dialog of document.querySelectorAll("#add-picture, #change-picture")) {
  const framer = new Framer(dialog.querySelector(".framer"));
  const file = dialog.querySelector("[type=file]");
  let kept; // the address of the picture that is being changed
  const show = () => framer.show(file.files[0] ? upright(file.files[0]) : kept);
  file.addEventListener("change", show);
  dialog.addEventListener("open", () => {
    kept = dialog.querySelector("form").getAttribute("action").match(/(.*)\/replace$/)?.[1];
    show();
  });
}
