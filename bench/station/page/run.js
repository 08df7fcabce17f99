// The run that is going on, or has just ended.

import { command, field, find, make, notify, part, reportLink } from "./common.js";
import { offerCutOffRun } from "./history.js";
import { clearFrames } from "./live.js";
import { awaitScan } from "./order.js";

/**
 * @typedef {{id: number, text: string, needs_hands: boolean, watched: boolean, doubt: boolean,
 *   redo: string | null, can_try: boolean}} Prompt
 * @typedef {{verdict: string, unfinished: boolean, folder: string, causes: string[], summary: string}} Outcome
 * @typedef {{run: number, running: boolean, paused: boolean, simulated: boolean, title: string,
 *   dut: string | null, percent: number, steps: {name: string, running: boolean, verdict: string | null}[],
 *   prompt: Prompt | null, last_point: string | null, warning: string | null, outcome: Outcome | null,
 *   error: string | null}} State
 */

/** @type {State | null} */
let state = null;

/** @param {State} now */
function hint({ prompt, paused, simulated }) {
  if (paused) return "Paused: no new point or step will begin.";
  if (!prompt) return "Leave the rig as it is.";
  if (!prompt.needs_hands) return "Stop cancels the run.";
  if (prompt.doubt) return "It goes on by itself when the weights have been corrected.";
  if (simulated) return "This is a twin: Done does it for you.";
  return prompt.watched ? "It goes on by itself when the reading settles at the right value." : "Then press Done.";
}

/** @param {State} now */
function showPrompt(now) {
  const { prompt } = now;
  const text = prompt ? `${prompt.text}.` : now.paused ? "Paused" : "Measuring…";
  if (part("prompt-text").textContent !== text) part("prompt-text").textContent = text;
  part("prompt").className = `card ${prompt?.doubt ? "doubt" : prompt ? "asking" : ""}`;
  part("prompt-hint").textContent = hint(now);
  part("done").hidden = !prompt;
  part("done").dataset.prompt = String(prompt?.id ?? "");
  part("done").textContent = prompt?.doubt ? "They are right" : prompt?.needs_hands ? "Done" : "All clear: start";
  part("redo").hidden = !prompt?.redo;
  part("redo").textContent = `Redo ${prompt?.redo ?? ""}`;
  part("try").hidden = !prompt?.can_try;
  part("last-point").textContent = now.last_point ? `Kept: ${now.last_point}` : "";
}

/** @param {State} now */
function showOutcome({ outcome, title, dut, simulated }) {
  part("outcome").hidden = !outcome;
  if (!outcome) return;
  part("outcome").className = `card ${outcome.verdict}`;
  part("verdict").textContent = outcome.verdict;
  const remarks = [title, dut, simulated && "simulated", outcome.unfinished && "unfinished"];
  part("outcome-title").textContent = remarks.filter(Boolean).join(" · ");
  part("causes").replaceChildren(...outcome.causes.map((cause) => make("li", "", cause)));
  part("summary").textContent = outcome.summary;
  part("resume").hidden = !outcome.unfinished;
  find("open-report", HTMLAnchorElement).href = reportLink(outcome.folder);
}

/** @param {State} now */
export function showState(now) {
  if (JSON.stringify(now) === JSON.stringify(state)) return;
  const before = state;
  state = now;
  if (before && before.run !== now.run) clearFrames();
  if (now.warning && now.warning !== before?.warning) notify(now.warning);
  if (now.error) notify(now.error);
  part("cut-off").hidden = true;
  if (now.run === 0) offerCutOffRun().catch(notify);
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
  if (!now.running) awaitScan();
}

/** @param {object} answer */
const reply = (answer) => command("/api/answer", { prompt: state?.prompt?.id ?? 0, ...answer });

part("done").addEventListener("click", () => reply({ answer: "done" }));
part("redo").addEventListener("click", () => reply({ answer: "redo" }));
part("try").addEventListener("submit", (event) => {
  event.preventDefault();
  reply({ answer: "try", load: field(find("try", HTMLFormElement), "load").value });
});
part("pause").addEventListener("click", () => command("/api/pause", { paused: !state?.paused }));
part("resume").addEventListener("click", () => command("/api/resume", { folder: state?.outcome?.folder }));
