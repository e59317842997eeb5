// Keeping a page up to date: it is fetched again, and its `data-live` parts are patched.

import { call, leaveIfSignedOut, refusal, sleep } from "./server.js";
import { news } from "./stream.js";
import { labelCells } from "./tables.js";

const POLL_MS = 2000;
const REST = 4; // times as long as the work took

// Does `work` one at a time, and rests in proportion, so that a large evaluation is asked less.
function paced(work, leastMs, mostMs) {
  let isWanted = false;
  let isBusy = false;
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    while (isWanted) {
      isWanted = false;
      const began = performance.now();
      await work();
      await sleep(Math.min(Math.max(leastMs, REST * (performance.now() - began)), mostMs));
    }
    isBusy = false;
  };
}

const parse = (html) => labelCells(new DOMParser().parseFromString(html, "text/html"));

// Only what differs is changed, so that the focus, a selection and a click under way all survive.
function patch(part, fresh) {
  const [olds, nodes] = [part, fresh].map((parent) => [...parent.childNodes]);
  nodes.forEach((node, index) => {
    const old = olds[index];
    if (!old) part.append(node);
    else if (!old.cloneNode().isEqualNode(node.cloneNode())) old.replaceWith(node);
    else if (!old.isEqualNode(node)) patch(old, node);
  });
  for (const old of olds.slice(nodes.length)) old.remove();
}

// A `data-src` part is slow to work out, so it is fetched by itself.
const loaders = new Map();
for (const part of document.querySelectorAll("[data-src]")) {
  const load = () =>
    call("GET", part.dataset.src).then(
      ({ html }) => patch(part, parse(html).body),
      (error) => part.replaceChildren(refusal(error)),
    );
  loaders.set(part, paced(load, 5000, Infinity));
  loaders.get(part)();
}

const offline = document.getElementById("offline");
let isStreamLost = false;

async function fetchAgain() {
  let html;
  try {
    ({ html } = await call("GET", location.href, null, { headers: { "X-Refresh": "true" } }));
  } catch (error) {
    leaveIfSignedOut(error);
    offline.hidden = false;
    refresh();
    return;
  }
  offline.hidden = !isStreamLost;
  const fresh = parse(html);
  for (const part of document.querySelectorAll("[data-live]")) {
    patch(part, fresh.getElementById(part.id) ?? document.createElement("div"));
  }
  if (fresh.body.dataset.seen) document.body.dataset.seen = fresh.body.dataset.seen;
  for (const [part, load] of loaders) {
    const src = fresh.getElementById(part.id)?.dataset.src;
    part.hidden = !src;
    if (!src || src === part.dataset.src) continue;
    part.dataset.src = src;
    load();
  }
}

const refresh = paced(fetchAgain, 700, 5000);

document.addEventListener("outdated", refresh);
news.addEventListener("status", refresh);
news.addEventListener("sitting", refresh);
for (const [kind, isLost] of [["connected", false], ["lost", true]]) {
  news.addEventListener(kind, () => {
    isStreamLost = isLost;
    offline.hidden = !isLost;
  });
}
if ("poll" in document.body.dataset) setInterval(() => document.hidden || refresh(), POLL_MS);
