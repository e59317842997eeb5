// Calling the server.

const NO_ANSWER =
  "the server did not answer, so this may or may not have been done. Look before you try again";

export class Refused extends Error {
  // `status` is 0 where no answer came.
  constructor(status, detail) {
    super(`${detail.charAt(0).toUpperCase()}${detail.slice(1)}.`);
    this.status = status;
  }
}

// Gives `json` or `html`, whichever came.
export async function call(method, url, body, { headers, seconds } = {}) {
  let response, text;
  try {
    response = await fetch(url, {
      method,
      headers: { "Content-Type": "application/json", ...headers },
      body: body && JSON.stringify(body),
      signal: seconds && AbortSignal.timeout(1000 * seconds),
    });
    text = await response.text();
  } catch {
    throw new Refused(0, method === "GET" ? "the server did not answer" : NO_ANSWER);
  }
  const json = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (response.redirected) throw new Refused(401, "you are signed out; sign in again");
  if (!response.ok) throw new Refused(response.status, json?.detail ?? `error ${response.status}`);
  return json ? { json } : { html: text };
}

export function refusal(error) {
  const note = document.createElement("p");
  return Object.assign(note, { className: "note bad", role: "alert", textContent: error.message });
}

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
