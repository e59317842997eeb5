// Following the page's evaluation. `news` tells of `status`, `sitting`, `connected` and `lost`.

import { call, leaveIfSignedOut } from "./server.js";

const RETRY_MS = 1000;

export const news = new EventTarget();

const api = document.body.dataset.follow;
let source, timer;
let turn = 0; // so that a connection that was overtaken gives up

const tell = (kind, detail) => news.dispatchEvent(new CustomEvent(kind, { detail }));

function hangUp() {
  source?.close();
  clearTimeout(timer);
  return ++turn;
}

export function lose() {
  hangUp();
  tell("lost");
  timer = setTimeout(connect, RETRY_MS);
}

// A page shows how things stand, so it starts from the newest event and not from the last it saw.
async function connect() {
  const mine = hangUp();
  // A browser has six connections to a server. Hidden tabs must leave them to the bench.
  if (document.hidden) return;
  try {
    const { json: status } = await call("GET", api, null, { seconds: 60 });
    if (mine !== turn) return;
    source = new EventSource(`${api}/events?after=${status.seq}`);
  } catch (error) {
    leaveIfSignedOut(error);
    if (mine === turn) lose();
    return;
  }
  source.onopen = () => tell("connected");
  source.onerror = lose;
  for (const kind of ["status", "sitting"]) {
    source.addEventListener(kind, ({ data }) => tell(kind, JSON.parse(data)));
  }
}

if (api) {
  document.addEventListener("visibilitychange", connect);
  connect();
}
