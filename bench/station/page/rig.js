// The rig between runs: its sensors and switches, the doctor, and what falls due.

import { ask, find, fixed, make, notify, part, reason, showValues, sleep } from "./common.js";
import { launch } from "./launch.js";
import { loadSuites, suiteLabel } from "./order.js";

/**
 * @typedef {{name: string, value: number | null, unit: string, state: string | null, needs_tare: boolean}} Reading
 * @typedef {{simulated: boolean, readings: Reading[], reason: string | null}} Sight
 * @typedef {{name: string, day: string | null, days_left: number | null, note: string | null}} Due
 */

const APART_MS = 150;
const SOON_DAYS = 30;
/**
 * For an SI unit: the one that is shown, how many of that make one, and the decimals.
 * @type {Record<string, [string, number, number]>}
 */
const SHOWN = { rad: ["°", 180 / Math.PI, 2], m: ["mm", 1e3, 3], "V/V": ["mV/V", 1e3, 5], V: ["V", 1, 2], "N*m": ["N·m", 1, 4], degC: ["°C", 1, 1], 1: ["", 1, 3] };

const suite = find("rig-suite", HTMLSelectElement);
/** @type {Reading[]} */
let readings = [];
/** @type {Map<string, number>} */
let zeros = new Map();
let isReading = false;

/** @param {Reading} reading */
function phrase({ name, value, unit, state }) {
  if (value === null) return state ?? "–";
  const [shown, factor, decimals] = SHOWN[unit] ?? [unit, 1, 3];
  return `${fixed((value - (zeros.get(name) ?? 0)) * factor, decimals)} ${shown}`;
}

/** @param {Sight} sight */
function show(sight) {
  readings = sight.readings;
  // The controller counts afresh when it is next reached.
  if (!readings.length) zeros.clear();
  showValues("readings", readings.map((it) => [zeros.has(it.name) ? `${it.name}, tared` : it.name, phrase(it)]));
  const source = sight.simulated ? "Simulated: these are a twin's readings." : "Nothing is driven.";
  const note = sight.reason ? `${reason(sight.reason)}.` : readings.length ? source : "Reaching the rig…";
  if (part("rig-note").textContent !== note) part("rig-note").textContent = note;
  find("tare", HTMLButtonElement).disabled = !readings.some(({ needs_tare }) => needs_tare);
}

/** The station lets go of the rig soon after this stops asking. */
async function read() {
  isReading = true;
  while (!part("rig-page").hidden) {
    const unseen = (/** @type {unknown} */ error) => ({ simulated: false, readings: [], reason: reason(error) });
    show(document.hidden ? unseen("the page is hidden") : await ask("/api/readings", { suite: suite.value }).catch(unseen));
    await sleep(APART_MS);
  }
  show({ simulated: false, readings: [], reason: null });
  isReading = false;
}

/** @param {Due} due */
function dueRow({ name, day, days_left, note }) {
  const days = `${Math.abs(days_left ?? 0)} ${Math.abs(days_left ?? 0) === 1 ? "day" : "days"}`;
  const [look, word] =
    days_left === null ? ["", "no date"]
    : days_left < 0 ? ["fail", "overdue"]
    : days_left <= SOON_DAYS ? ["inconclusive", "soon"]
    : ["pass", "valid"];
  const when = days_left === null ? (note ?? "") : `${day}, ${days_left < 0 ? `${days} ago` : `in ${days}`}`;
  return make("li", "row", make("span", `badge ${look}`, word), make("b", "", name), when);
}

async function listDue() {
  part("due").replaceChildren();
  /** @type {Due[]} */
  const all = await ask(`/api/due?${new URLSearchParams({ suite: suite.value })}`);
  const none = make("li", "quiet", "This rig has no dated weights, reference or stored calibration.");
  part("due").replaceChildren(...(all.length ? all.map(dueRow) : [none]));
}

export async function openRig() {
  const { offers, chosen } = await loadSuites();
  suite.replaceChildren(...offers.map((it) => new Option(suiteLabel(it), it.id, false, it.id === chosen)));
  if (!isReading) read();
  await listDue();
}

suite.addEventListener("change", () => {
  notify(null);
  listDue().catch(notify);
});
part("tare").addEventListener("click", () => {
  zeros = new Map(readings.filter(({ needs_tare }) => needs_tare).map(({ name, value }) => [name, value ?? 0]));
});
part("doctor").addEventListener("click", () => launch("/api/doctor", { suite: suite.value }));
