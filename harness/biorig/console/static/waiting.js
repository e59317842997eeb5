// Telling whoever has sent a change that it waits for the ATTEMPT at the bench.

import { news } from "./stream.js";

news.addEventListener("sitting", ({ detail: { waiting, tester } }) => {
  const answer = document.querySelector("dialog[open] [aria-busy] .answer");
  if (!answer || !waiting.length || answer.hasChildNodes()) return;
  const textContent = `This waits for the ATTEMPT that ${tester} has open, and is made after that. You may close this.`;
  answer.append(Object.assign(document.createElement("p"), { className: "note open", textContent }));
  answer.scrollIntoView({ block: "nearest" });
});
