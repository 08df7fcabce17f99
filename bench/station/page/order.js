// The form that starts a run.

import { ask, field, find, notify, part, recall, remember, SCANS_APART_MS } from "./common.js";
import { launch } from "./launch.js";

/** @typedef {{id: string, title: string, steps: string[], variants: string[],
 *   gauges: [string, string | null][], error: string | null}} Offer */

const TEXTS = ["suite", "only", "variant", "dut", "customer", "lot", "operator", "temperature", "humidity"];
const form = find("order", HTMLFormElement);
const TICKS = ["batch", "virtual_operator"];
/** A suite with a mistake is read again this often, in case it has been mended. */
const MISTAKE_LOOK_MS = 2000;
/**
 * The serial number that the operator has been asked about, and may now start.
 * @type {{serial: string, at_ms: number} | null}
 */
let doubted = null;
let isSubmitting = false;
/**
 * The gauges that were scanned for the last unit. In a batch, the others are taken for parts of the rig.
 * @type {string[] | null}
 */
let scannedGauges = null;
/** @type {Offer[]} */
let offers = [];
/** @type {Record<string, string | boolean>} */
const order = recall("order") ?? {};

/**
 * @param {string} name
 * @param {[string, string][]} choices Each with its label and its value.
 */
function offer(name, choices) {
  const select = field(form, name);
  select.replaceChildren(...choices.map(([label, value]) => new Option(label, value, false, value === order[name])));
  order[name] = select.value;
}

function gaugeInputs() {
  return [...part("gauge-fields").querySelectorAll("input")];
}

/** @param {[string, string | null]} gauge Its name, and its serial number in the rig file. */
function gaugeField([name, serial]) {
  const [label, input] = [document.createElement("label"), document.createElement("input")];
  Object.assign(input, { placeholder: serial ?? "The unit's", autocapitalize: "off", spellcheck: false });
  input.dataset.gauge = name;
  label.append(`Serial number of ${name} `, input);
  return label;
}

function showSuite() {
  const suite = offers.find(({ id }) => id === order.suite);
  /** @type {(names?: string[]) => [string, string][]} */
  const named = (names = []) => names.map((name) => [name, name]);
  offer("only", [["All", ""], ...named(suite?.steps)]);
  offer("variant", [["None", ""], ...named(suite?.variants)]);
  part("variant-field").hidden = !suite?.variants.length;
  if (part("gauge-fields").dataset.of !== JSON.stringify(suite?.gauges)) {
    part("gauge-fields").dataset.of = JSON.stringify(suite?.gauges);
    part("gauge-fields").replaceChildren(...(suite?.gauges ?? []).map(gaugeField));
    scannedGauges = null;
  }
  part("gauge-fields").hidden = part("customer-field").hidden = !suite?.gauges.length;
  part("suite-error").hidden = !suite?.error;
  part("suite-error").textContent = suite?.error ?? "";
  find("start", HTMLButtonElement).disabled = !suite || suite.error !== null;
}

/** @param {Offer} suite */
export const suiteLabel = ({ id, title }) => (title === id ? id : `${title} (${id})`);

/** Gives the suites, and the one that is chosen. */
export async function loadSuites() {
  /** @type {Offer[]} */
  const found = await ask("/api/suites");
  if (JSON.stringify(found) !== JSON.stringify(offers)) {
    offers = found;
    offer("suite", offers.map((suite) => [suiteLabel(suite), suite.id]));
    showSuite();
  }
  return { offers, chosen: String(order.suite) };
}

/**
 * What is typed next then replaces its text.
 * @param {string} name
 */
function choose(name) {
  field(form, name).focus({ preventScroll: name === "dut" });
  field(form, name).select();
}

/**
 * Typing would otherwise go on in whichever field has the focus.
 * @param {string} reason Why the form was refused.
 */
export function showFaultyField(reason) {
  choose(["temperature", "humidity"].find((own) => reason.includes(own)) ?? "dut");
}

/** It leaves a field alone that is being typed in. */
export function awaitScan() {
  if (!document.activeElement?.matches("#order :is(input, select)")) choose("dut");
}

export function awaitNextUnit() {
  for (const input of gaugeInputs()) input.value = "";
  choose("dut");
  scrollTo(0, 0);
}

/** @param {Event} event */
function takeInput(event) {
  for (const name of TEXTS) order[name] = field(form, name).value;
  for (const name of TICKS) order[name] = field(form, name).checked;
  remember("order", order);
  if (event.type === "input") {
    part("retest").hidden = true;
    notify(null);
  }
  if (event.target === field(form, "suite")) showSuite();
}

/**
 * What to ask before this serial number is started, if anything. One that the suite refuses is thrown.
 * @param {string} serial
 */
async function doubtAbout(serial) {
  if (!serial) return "There is no serial number. Scan the unit, or press Start again to test without one.";
  /** @type {import("./history.js").Entry | null} */
  const last = await ask(`/api/unit?${new URLSearchParams({ suite: String(order.suite), dut: serial })}`);
  if (!last) return null;
  const when = new Date(last.started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return `${serial} was tested on ${when}: ${last.verdict.toUpperCase()}. Scan the next unit. For a retest, scan this one or press Start again.`;
}

async function start() {
  const serial = field(form, "dut").value.trim();
  const doubt = await doubtAbout(serial);
  if (doubt && doubted?.serial !== serial) doubted = { serial, at_ms: performance.now() };
  const isAgreed = !doubt || performance.now() - (doubted?.at_ms ?? 0) > SCANS_APART_MS;
  part("retest").hidden = isAgreed;
  part("retest").textContent = doubt;
  if (!isAgreed) return choose("dut");
  doubted = null;
  const serials = Object.fromEntries(gaugeInputs().map((input) => [input.dataset.gauge, input.value]));
  scannedGauges = Object.keys(serials).filter((gauge) => serials[gauge].trim());
  await launch("/api/start", { ...order, batch: undefined, serials });
}

/**
 * Where a scan's Enter leads. It starts the run only in a batch.
 * @param {HTMLInputElement} scanned
 */
function goOnFrom(scanned) {
  const later = gaugeInputs().slice(gaugeInputs().indexOf(scanned) + 1);
  const isWanted = (/** @type {HTMLInputElement} */ { value, dataset }) =>
    !order.batch || (!value && (scannedGauges?.includes(dataset.gauge ?? "") ?? true));
  const next = later.find(isWanted);
  if (next) next.focus();
  else if (order.batch) form.requestSubmit();
  else field(form, "operator").focus();
}

for (const name of TEXTS) field(form, name).value = String(order[name] ?? "");
for (const name of TICKS) field(form, name).checked = order[name] === true;
form.addEventListener("input", takeInput);
form.addEventListener("change", takeInput);
form.addEventListener("keydown", (event) => {
  const scanned = [field(form, "dut"), ...gaugeInputs()].find((input) => input === event.target);
  if (event.key !== "Enter" || !scanned) return;
  event.preventDefault();
  if (!event.repeat) goOnFrom(scanned);
});
// A scan lands in its field, wherever the last click has left the focus.
addEventListener("keydown", (event) => {
  const isLetter = /^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey;
  const takesText = document.activeElement?.matches("input:not([type=checkbox]), select");
  if (isLetter && !takesText && form.checkVisibility()) choose("dut");
});
// The second half of a double click would ask for the rig that the first has taken.
part("start").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isSubmitting) return;
  isSubmitting = true;
  await start().catch((error) => {
    notify(error);
    choose("dut");
  });
  isSubmitting = false;
});
setInterval(() => part("suite-error").checkVisibility() && loadSuites().catch(() => {}), MISTAKE_LOOK_MS);
