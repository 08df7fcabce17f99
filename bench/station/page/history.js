// The stored runs.

import { ask, command, field, find, make, notify, part, recall, remember, reportLink } from "./common.js";

/**
 * @typedef {{folder: string, started: string, verdict: string, unfinished: boolean, simulated: boolean,
 *   judged_again: boolean, title: string, dut: string | null, build: string | null}} Entry
 */

const form = find("search", HTMLFormElement);

/** @param {Entry} run */
function row({ folder, started, verdict, unfinished, simulated, judged_again, title, dut, build }) {
  const report = make("a", "button", "Report");
  report.href = reportLink(folder);
  const resume = make("button", "", "Resume");
  resume.addEventListener("click", () => {
    location.hash = "run";
    command("/api/resume", { folder });
  });
  const cells = [
    [make("span", `badge ${verdict}`, unfinished ? "unfinished" : verdict)],
    [started.replace("T", " ").replace("Z", "")],
    [dut ?? "–"],
    [build ?? "–"],
    [title, simulated ? " (simulated)" : "", judged_again ? " (judged again)" : ""],
    unfinished && !judged_again ? [resume, report] : [report],
  ];
  return make("tr", "", ...cells.map((cell) => make("td", "", ...cell)));
}

/** A station that has just started may have lost its power in the middle of a run. */
export async function offerCutOffRun() {
  /** @type {{runs: Entry[]}} */
  const { runs } = await ask("/api/runs");
  const newest = runs.find((run) => !run.judged_again);
  if (!newest?.unfinished) return;
  part("cut-off-title").textContent = [newest.title, newest.dut, newest.simulated && "simulated"].filter(Boolean).join(" · ");
  part("cut-off-resume").onclick = () => command("/api/resume", { folder: newest.folder });
  part("cut-off").hidden = part("order").hidden;
}

export async function listRuns() {
  const filter = { dut: field(form, "dut").value.trim(), build: field(form, "build").value.trim() };
  remember("search", filter);
  const query = new URLSearchParams(filter);
  find("trends", HTMLAnchorElement).href = `#file/history.html?${query}`;
  /** @type {{count: number, runs: Entry[]}} */
  const { count, runs } = await ask(`/api/runs?${query}`);
  const cut = count > runs.length ? `; the newest ${runs.length} are listed` : "";
  part("count").textContent = `${count} ${count === 1 ? "run" : "runs"}${cut}.`;
  part("runs").replaceChildren(...runs.map(row));
}

for (const [name, value] of Object.entries(recall("search") ?? {})) field(form, name).value = String(value);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  listRuns().catch(notify);
});
