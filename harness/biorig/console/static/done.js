// Saying what an action has set off, on the page that comes after it.

const watched = () =>
  Object.fromEntries([...document.querySelectorAll("[data-watch]")].map((each) => [each.dataset.watch, each.value]));

// The verdicts and the state are compared only where the same page comes again.
export function remember(done, isSamePage) {
  sessionStorage.done = JSON.stringify({ done, before: isSamePage ? watched() : {} });
}

const { done, before } = JSON.parse(sessionStorage.done ?? "{}");
sessionStorage.removeItem("done");
if (done) {
  const changes = Object.entries(watched())
    .filter(([name, now]) => name in before && before[name] !== now)
    .map(([name, now]) => `${name} was ${before[name]}, and is now ${now}.`);
  const note = Object.assign(document.getElementById("done"), { textContent: [done, ...changes].join(" "), hidden: false });
  if (!document.querySelector("main > :not(dialog) [autofocus]:not(dialog *)")) note.focus();
}
