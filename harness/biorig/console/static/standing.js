// What the journal says to this screen: who is here, the last result, and what has been changed.

import { call } from "./server.js";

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
  }
  isBusy = false;
}

document.addEventListener("outdated", renew);
