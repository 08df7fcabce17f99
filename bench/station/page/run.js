// The run that is going on, or has just ended.

import { command, field, fileLink, find, make, notify, part, reportLink } from "./common.js";
import { offerCutOffRun } from "./history.js";
import { heedPrompt } from "./keys.js";
import { launch, takeOwn } from "./launch.js";
import { awaitNextUnit, awaitScan, showFaultyField } from "./order.js";
import { showQuestion } from "./question.js";

/**
 * @typedef {{id: number, text: string, needs_hands: boolean, watched: boolean, doubt: boolean,
 *   starts_motion: boolean, redo: string | null, can_try: boolean, question: import("./question.js").Question | null}} Prompt
 * @typedef {{verdict: string, unfinished: boolean, folder: string, causes: string[], summary: string,
 *   certificates: [string, string][]}} Outcome
 * @typedef {{run: number, running: boolean, paused: boolean, may_move: boolean, simulated: boolean, title: string,
 *   dut: string | null, is_retest: boolean, day: string | null, percent: number, steps: {name: string, running: boolean, verdict: string | null}[],
 *   prompt: Prompt | null, last_point: string | null, warning: string | null, outcome: Outcome | null,
 *   error: string | null}} State
 */

/** @type {State | null} */
let state = null;

/** @param {State} now */
function hint({ prompt, paused, may_move, simulated }) {
  if (paused && may_move) return "Stand clear. It pauses before the next point or step. Stop stops it at once.";
  if (paused) return "Paused: no new point or step will begin.";
  if (!prompt) return may_move ? "Stand clear: the rig may move." : "Leave the rig as it is.";
  if (prompt.question) return may_move ? "Stand clear: the rig is still moving." : "";
  if (!prompt.needs_hands) return "Enter starts it too, and so does a scan of the unit. Stop cancels the run.";
  if (prompt.starts_motion) return "Then stand clear: the rig moves when you press the button.";
  if (prompt.doubt) return "It goes on by itself when the weights have been corrected.";
  if (simulated) return "This is a twin: Done does it for you.";
  return prompt.watched ? "It goes on by itself when the reading settles at the right value." : "Then press Done.";
}

/** @param {State} now */
function headline({ prompt, paused, may_move }) {
  if (paused && may_move) return { text: "Still moving", look: "doubt" };
  if (prompt?.question) return { text: prompt.text, look: "asking" };
  if (prompt) return { text: `${prompt.text}.`, look: prompt.doubt ? "doubt" : "asking" };
  return { text: paused ? "Paused" : "Measuring…", look: "" };
}

/** @param {State} now */
function showPrompt(now) {
  const { prompt } = now;
  const { text, look } = headline(now);
  if (part("prompt-text").textContent !== text) part("prompt-text").textContent = text;
  part("prompt").className = `card ${look}`;
  part("prompt-hint").textContent = hint(now);
  part("done").hidden = !prompt || Boolean(prompt.question) || (now.paused && prompt.starts_motion);
  part("done").dataset.prompt = String(prompt?.id ?? "");
  part("done").textContent = prompt?.doubt ? "They are right" : prompt?.starts_motion ? "All clear: start" : "Done";
  part("redo").hidden = !prompt?.redo;
  part("redo").textContent = `Redo ${prompt?.redo ?? ""}`;
  part("try").hidden = !prompt?.can_try;
  showQuestion(prompt?.id ?? 0, prompt?.question ?? null, (text) => reply({ answer: "text", text }));
  heedPrompt(prompt, now.dut);
  part("last-point").textContent = now.last_point ? `Kept: ${now.last_point}` : "";
}

/** @param {State} now */
function showOutcome({ outcome, title, dut, is_retest, simulated }) {
  part("outcome").hidden = !outcome;
  if (!outcome) return;
  part("outcome").className = `card ${outcome.verdict}`;
  part("verdict").textContent = outcome.verdict;
  const remarks = [dut, is_retest && "retest", title, simulated && "simulated", outcome.unfinished && "unfinished"];
  part("outcome-title").textContent = remarks.filter(Boolean).join(" · ");
  part("causes").replaceChildren(...outcome.causes.map((cause) => make("li", "", cause)));
  part("summary").textContent = outcome.summary;
  part("resume").hidden = !outcome.unfinished;
  find("open-report", HTMLAnchorElement).href = reportLink(outcome.folder);
  const buttons = outcome.certificates.map(([step, path]) =>
    Object.assign(make("a", "button", `Certificate: ${step}`), { href: fileLink(`${outcome.folder}/${path}`) }),
  );
  part("certificates").replaceChildren(...buttons);
}

/**
 * @param {State} now
 * @param {boolean} hasJustEnded
 */
function showEnd({ error, outcome, title, warning }, hasJustEnded) {
  const isOwn = hasJustEnded && takeOwn();
  // A run that was refused has no title yet, and concerns only the page whose form it was.
  if (error && (isOwn || title)) notify(error);
  else if (hasJustEnded && !warning) notify(null);
  if (error && isOwn) showFaultyField(error);
  else if (outcome && hasJustEnded) awaitNextUnit();
  else awaitScan();
}

/** @param {State} now */
export function showState(now) {
  if (JSON.stringify(now) === JSON.stringify(state)) return;
  const before = state;
  state = now;
  if (before && now.run !== before.run) notify(null);
  if (now.warning && now.warning !== before?.warning) notify(now.warning);
  part("cut-off").hidden = true;
  if (!now.running && !now.outcome) offerCutOffRun().catch(notify);
  part("day").textContent = now.day && `${now.day}.`;
  part("simulated").hidden = !now.simulated;
  part("order").hidden = now.running;
  part("running").hidden = !now.running;
  part("title").textContent = now.title;
  part("dut").textContent = now.dut;
  part("pause").textContent = now.paused ? "Go on" : "Pause";
  find("progress", HTMLProgressElement).value = now.percent;
  const steps = now.steps.map(({ name, running, verdict }) =>
    make("li", running ? "current" : (verdict ?? ""), verdict ? `${name}: ${verdict}` : name),
  );
  part("steps").replaceChildren(...steps);
  showPrompt(now);
  showOutcome(now);
  if (!now.running) showEnd(now, before !== null && (before.running || before.run !== now.run));
}

/** @param {object} answer */
const reply = (answer) => command("/api/answer", { prompt: state?.prompt?.id ?? 0, ...answer });

part("done").addEventListener("click", (event) => {
  // The second half of a double click was meant for the prompt before, and must not start the rig.
  if (event.detail < 2 || !state?.prompt?.starts_motion) reply({ answer: "done" });
});
part("redo").addEventListener("click", () => reply({ answer: "redo" }));
part("try").addEventListener("submit", (event) => {
  event.preventDefault();
  reply({ answer: "try", load: field(find("try", HTMLFormElement), "load").value });
});
part("pause").addEventListener("click", () => command("/api/pause", { paused: !state?.paused }));
part("resume").addEventListener("click", () => launch("/api/resume", { folder: state?.outcome?.folder }));
