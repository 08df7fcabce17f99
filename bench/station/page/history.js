// The stored runs.

import { ask, field, find, make, notify, part, recall, remember, reportLink } from "./common.js";
import { launch } from "./launch.js";

/**
 * @typedef {{folder: string, started: string, verdict: string, unfinished: boolean, simulated: boolean,
 *   judged_again: boolean, retest: boolean, title: string, dut: string | null, build: string | null}} Entry
 */

const form = find("search", HTMLFormElement);

/** @param {Entry} run */
function row({ folder, started, verdict, unfinished, simulated, judged_again, retest, title, dut, build }) {
  const report = make("a", "button", "Report");
  report.href = reportLink(folder);
  const resume = make("button", "", "Resume");
  resume.addEventListener("click", () => launch("/api/resume", { folder }));
  const cells = [
    [make("span", `badge ${verdict}`, unfinished ? "unfinished" : verdict)],
    [started.replace("T", " ").replace("Z", "")],
    [dut ?? "–"],
    [build ?? "–"],
    [title, simulated ? " (simulated)" : "", retest ? " (retest)" : "", judged_again ? " (judged again)" : ""],
    unfinished && !judged_again ? [resume, report] : [report],
  ];
  return make("tr", "", ...cells.map((cell) => make("td", "", ...cell)));
}

/** The station may have lost its power in the middle of a run, or a resume may have come to nothing. */
export async function offerCutOffRun() {
  /** @type {{runs: Entry[]}} */
  const { runs } = await ask("/api/runs");
  const newest = runs.find((run) => !run.judged_again);
  if (!newest?.unfinished) return;
  part("cut-off-title").textContent = [newest.title, newest.dut, newest.simulated && "simulated"].filter(Boolean).join(" · ");
  part("cut-off-resume").onclick = () => launch("/api/resume", { folder: newest.folder });
  part("cut-off").hidden = part("order").hidden;
}

/** Points the links at what the form holds now, and gives that as a query. */
function takeSearch() {
  const typed = ["dut", "build", "lot", "since", "until"].map((name) => [name, field(form, name).value.trim()]);
  const { dut, ...others } = Object.fromEntries(typed);
  remember("search", { dut, ...others });
  const query = new URLSearchParams({ search: dut, ...others });
  const links = {
    trends: "#file/history.html",
    statistics: "#file/stats.html",
    "export-csv": "/results/export.csv",
    "export-openhtf": "/results/export.jsonl",
  };
  for (const [id, address] of Object.entries(links)) find(id, HTMLAnchorElement).href = `${address}?${query}`;
  return query;
}

export async function listRuns() {
  /** @type {{count: number, runs: Entry[], unreadable: string[]}} */
  const { count, runs, unreadable } = await ask(`/api/runs?${takeSearch()}`);
  part("unreadable").replaceChildren(...unreadable.map((reason) => make("li", "", `Left out: ${reason}`)));
  const cut = count > runs.length ? `; the newest ${runs.length} are listed` : "";
  part("count").textContent = `${count} ${count === 1 ? "run" : "runs"}${cut}.`;
  part("runs").replaceChildren(...runs.map(row));
}

for (const [name, value] of Object.entries(recall("search") ?? {})) field(form, name).value = String(value);
form.addEventListener("input", takeSearch);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  listRuns().catch(notify);
});
