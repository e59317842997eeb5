// Calling the server.

const NO_ANSWER =
  "the server did not answer, so this may or may not have been done. Look before you try again";
const SIGNED_OUT = "your session has ended, so nothing was done";

export const sentence = (words) => `${words.charAt(0).toUpperCase()}${words.slice(1)}`.replace(/[^.?]$/, "$&.");

export class Refused extends Error {
  // `status` is 0 where no answer came. `faults` are those of single fields.
  constructor(status, detail, { type, errors } = {}) {
    super(sentence(detail));
    Object.assign(this, { status, faults: errors ?? [], isOutdated: type === "urn:biorig:outdated" });
  }
}

// Gives `json` or `html`, whichever came.
export async function call(method, url, body, { headers, seconds } = {}) {
  let response, text;
  try {
    response = await fetch(url, {
      method,
      headers: { "Content-Type": "application/json", ...headers },
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      signal: seconds && AbortSignal.timeout(1000 * seconds),
    });
    text = await response.text();
  } catch {
    throw new Refused(0, method === "GET" ? "the server did not answer" : NO_ANSWER);
  }
  const json = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  const isSignedOut = response.redirected || (response.status === 401 && "signedIn" in document.documentElement.dataset);
  if (isSignedOut) throw new Refused(401, SIGNED_OUT);
  if (!response.ok) throw new Refused(response.status, json?.detail ?? `error ${response.status}`, json ?? {});
  return json ? { json } : { html: text };
}

// Reloading leads to the sign-in, and back. It waits while that would lose what a dialog holds.
export function leaveIfSignedOut(error) {
  if (error.status === 401 && !document.querySelector("dialog[open]")) location.reload();
}

export function refusal(error) {
  const note = document.createElement("p");
  return Object.assign(note, { className: "note bad", role: "alert", textContent: error.message });
}

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
