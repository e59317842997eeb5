// The bench screen. An answer names its prompt, and the server takes only one for each.

import "./keys.js";
import "./who.js";
import { disarm } from "./latch.js";
import { $, button, drawCue, drawLast, fit, inWords, list, say, toneOf, waitingFor } from "./screen.js";
import { call, sentence } from "./server.js";
import { play } from "./sounds.js";
import { renew, standing } from "./standing.js";
import { lose, news } from "./stream.js";

const CHECK_EVERY_MS = 5000; // a connection can die without a sign
const ANSWER_WITHIN_S = 15;
const NOT_ARRIVED = "Your answer did not arrive. Give it again.";
const MAY_HAVE_ARRIVED = "That prompt is over. Check the last result before you go on.";

const NO_ANSWER = "A scanned badge is no answer. To say who is here, press H first.";
const OPEN = "An ATTEMPT is open.";
const FINISH_IT = "The next ATTEMPT is open already. Finish it as usual, and the withdrawal follows.";
const GOES_TOO = "The ATTEMPT that is open rests on this enrolment, so it becomes VOID too.";

const { follow: api, user } = document.body.dataset;

let sitting = null; // null while there is no connection
let drawn; // what the answers on the screen are for
let answered; // the id of the prompt that was answered last
let inDoubt; // the id of one whose answer may not have arrived
let isRecording = false; // a result that was keyed in is on its way to the disk
let heard = standing.last?.seq ?? 0; // the seq of the last result that was sounded

async function answer(prompt, given) {
  if (answered === prompt.id) return;
  answered = prompt.id;
  isRecording = ["question", "score"].includes(prompt.kind);
  say("notice", "");
  draw();
  try {
    const url = `${api}/prompts/${prompt.id}/answer`;
    const { json } = await call("POST", url, { answer: given }, { seconds: ANSWER_WITHIN_S });
    if (sitting) take(json.sitting);
  } catch (error) {
    say("notice", error.message);
    play("open");
    answered = null;
    inDoubt = error.status ? null : prompt.id;
    // Nothing more is answered until the server has said what is in hand.
    if (inDoubt) lose();
    else await check();
  }
  isRecording = false;
  draw();
}

async function check() {
  if (!sitting || document.hidden) return;
  renew();
  try {
    const { json } = await call("GET", `${api}/sitting`, null, { seconds: ANSWER_WITHIN_S });
    if (sitting && json.version > sitting.version) take(json);
  } catch {
    lose();
  }
}

function buttonsFor(prompt) {
  if (prompt.kind === "ready") return [button("Space", "Ready", () => answer(prompt, ""))];
  return Object.entries(prompt.choices).map(([key, label]) =>
    button(key.toUpperCase(), label, () => answer(prompt, key)),
  );
}

function drawPrompt() {
  const asked = sitting?.screen?.prompt;
  const prompt = asked?.id === answered ? null : asked;
  const isMine = sitting?.tester === user;
  const isAnothers = sitting?.screen && !isMine;
  const waiting = !sitting ? "Connecting…" : isRecording ? "Recording…" : waitingFor(sitting);
  say("question", isAnothers ? `This is ${sitting.tester}'s sitting` : (prompt?.text ?? waiting));
  $("ask").dataset.phase = prompt || isAnothers || isRecording ? "" : (sitting?.screen?.phase ?? "");

  const subject = isAnothers ? "another's" : (prompt?.id ?? sitting?.state);
  if (subject === drawn) return;
  drawn = subject;
  disarm(); // nobody answers what they have not had time to see
  const mine = isMine && prompt;
  const takeOver = () => [button("T", "Take over", () => $("who-tool").click())];
  $("answers").replaceChildren(...(mine ? buttonsFor(prompt) : isAnothers ? takeOver() : []));
  $("ask").dataset.prompt = mine ? prompt.id : "";
  const form = $("measure");
  form.hidden = !(mine && ["measure", "score"].includes(prompt.kind));
  form.answer.value = prompt?.last ?? "";
  form.onsubmit = (event) => {
    event.preventDefault();
    answer(prompt, form.answer.value);
  };
  focus();
}

// Never on an answer, which Space or a pedal would then give unseen.
function focus() {
  if (document.querySelector("dialog[open]")) return;
  if ($("measure").hidden) return $("stage").focus();
  $("measure").answer.focus();
  $("measure").answer.select();
}

// The screen has a result at once. The journal, a moment later, also knows what became of it.
function lastResult() {
  const last = sitting.screen?.last;
  return last && last.seq > standing.seq ? last : standing.last;
}

function drawNews() {
  const { present, practice, attacker, without_a_seat: seatless, to_remove: left } = standing;
  const people = !present ? "everybody" : present.length > 3 ? `${present.length} people` : present.join(", ");
  say("present", `With ${people || "nobody"}${practice ? ` · practice: ${practice}` : ""}`);
  say("attacker", `ATTACKER: ${attacker ?? sitting.tester ?? user}`);
  const whose = (by) => (by === user ? "Your" : `${by}'s`);
  const references = left === 1 ? "1 reference is" : `${left} references are`;
  const isLeft = left && (sitting.state === "idle" || sitting.tester !== user);
  list("news", [
    ...standing.news,
    ...sitting.waiting.map(({ by, what }) => `${whose(by)} ${what} waits until this ATTEMPT has ended.`),
    seatless.length && `No TEST has a seat for ${seatless.join(", ")}, who will not be called.`,
    isLeft && `${references} still on the TOE, and must be removed.`,
    isLeft && sitting.state === "idle" && standing.stopped_by && sentence(standing.stopped_by),
  ]);
}

// A dialog takes these when it opens, so that it does not act on something later in their place.
function drawTools(last) {
  const { state, screen, tester, waiting, in_hand: inHand } = sitting;
  const [withdraw, skip] = [$("withdraw-tool"), $("skip-tool")];
  $("who-tool").disabled = standing.has_ended && !standing.to_remove;
  $("pause-tool").disabled = state === "idle";
  skip.disabled = standing.has_ended;
  skip.dataset.fill = JSON.stringify({ subjects: screen?.cue?.place.subject ?? "" });
  const cutsIn = tester === user ? "Skipping it makes it VOID; any other skip" : "The skip";
  skip.dataset.about = inHand ? `${OPEN} ${cutsIn} waits for its answer.` : "";

  const explore = $("explore-tool"); // only where there are attacks
  if (explore) {
    explore.disabled = inHand;
    explore.title = inHand ? `${OPEN} Finish it first.` : "";
    explore.dataset.fill = JSON.stringify({ subject: screen?.cue?.place.subject ?? "", seen_mark: sitting.mark });
  }

  const isKnown = last && last === standing.last;
  const isAsked = waiting.some(({ by, what }) => by === user && what.includes("ATTEMPT"));
  withdraw.disabled = !isKnown || isAsked || Boolean(standing.why_not_withdraw);
  withdraw.title = isKnown && standing.why_not_withdraw ? sentence(standing.why_not_withdraw) : "";
  if (!last) return;
  const [was, open] = [last.cue.place, screen?.cue?.place];
  const restsOnIt = was.role === "enrolment" && open?.role !== was.role && was.subject === (open?.claim ?? open?.subject);
  say("withdraw-waits", !inHand ? "" : restsOnIt && tester === user ? GOES_TOO : FINISH_IT);
  withdraw.dataset.action = `${api}/attempts/${last.seq}/withdraw`;
  withdraw.dataset.about = `${last.word}: ${inWords(last)}`;
}

function draw() {
  drawPrompt();
  if (!sitting) return;
  const last = lastResult();
  if (last?.seq > heard) {
    heard = last.seq;
    play(toneOf(last));
  }
  $("idle").hidden = sitting.state !== "idle";
  drawCue(sitting.screen);
  drawLast(last);
  drawNews();
  drawTools(last);
  fit();
}

function take(view) {
  if (sitting && view.version < sitting.version) return;
  const { last, phase, prompt } = view.screen ?? {};
  const isAsked = phase === "present" && sitting?.screen?.phase !== phase && !prompt;
  if (isAsked && !(last?.seq > heard)) play("present");
  if (inDoubt) {
    say("notice", prompt?.id === inDoubt ? NOT_ARRIVED : MAY_HAVE_ARRIVED);
    inDoubt = null;
  }
  if (sitting && view.refusal && view.refusal !== sitting.refusal) {
    say("notice", sentence(view.refusal));
    play("open");
  }
  if (view.mark !== sitting?.mark || view.state !== sitting?.state) renew();
  sitting = view;
  draw();
}

news.addEventListener("sitting", ({ detail }) => take(detail));
news.addEventListener("status", renew);
document.addEventListener("standing", draw);
news.addEventListener("lost", () => {
  sitting = null; // a server that has restarted counts its versions anew
  draw();
});

setInterval(check, CHECK_EVERY_MS);

function pause(body) {
  $("pause").close();
  call("POST", `${api}/pause`, body).catch((error) => say("notice", error.message));
}

$("pause-tool").onclick = () => {
  const seen = { seen_mark: sitting?.mark };
  const isDecided = sitting?.screen?.prompt?.kind === "score"; // its result stands
  if (!sitting?.in_hand || isDecided) return pause(seen);
  $("pause-after").onclick = () => pause({ ...seen, after_attempt: true });
  $("pause-now").onclick = () => pause(seen);
  $("pause").showModal();
};

// The key of a tool that is not offered says why.
$("tools").addEventListener("wanted", ({ target }) => target.disabled && say("notice", target.title));
$("stage").addEventListener("scan", () => {
  say("notice", NO_ANSWER);
  $("measure").answer.value = ""; // or Enter would record what is left of a value
});
$("measure").addEventListener("keydown", ({ key }) => key === "Escape" && $("stage").focus());

for (const preset of document.querySelectorAll("[data-reason]")) {
  preset.onclick = () => {
    preset.form.reason.value = preset.dataset.reason;
    preset.form.cause.value = "mistake";
    preset.form.requestSubmit();
  };
}
addEventListener("resize", fit);
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", focus);
draw();
