// What the journal says to this screen: who is here, the last result, and what has been changed.

import { call, sleep } from "./server.js";

const REST_MS = 1000; // where nobody is at the bench, and results come many times a second

const { standingFrom, standingAtFirst } = document.getElementById("stage").dataset;

export let standing = JSON.parse(standingAtFirst);

let isWanted = false;
let isBusy = false;

// One request at a time, and a last one after the last change.
export async function renew() {
  isWanted = true;
  if (isBusy) return;
  isBusy = true;
  while (isWanted) {
    isWanted = false;
    try {
      standing = (await call("GET", standingFrom, null, { seconds: 60 })).json;
      document.dispatchEvent(new Event("standing"));
    } catch {
      // The stream notices a lost connection too, and asks again once it is back.
    }
    if (standing.sitting.state === "running" && !standing.sitting.screen) await sleep(REST_MS);
  }
  isBusy = false;
}

document.addEventListener("outdated", renew);
