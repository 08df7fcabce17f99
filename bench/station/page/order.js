// The form that starts a run.

import { ask, command, field, find, part, recall, remember } from "./common.js";

/** @typedef {{id: string, title: string, steps: string[], variants: string[],
 *   gauges: [string, string | null][], error: string | null}} Offer */

const TEXTS = ["suite", "only", "variant", "dut", "customer", "lot", "operator", "temperature", "humidity"];
const form = find("order", HTMLFormElement);
/**
 * Starting it again takes a second press, as the next scan may have been forgotten.
 * @type {string | null}
 */
let lastUnit = null;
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
  part("gauge-fields").replaceChildren(...(suite?.gauges ?? []).map(gaugeField));
  part("gauge-fields").hidden = part("customer-field").hidden = !suite?.gauges.length;
  part("suite-error").hidden = !suite?.error;
  part("suite-error").textContent = suite?.error ?? "";
  find("start", HTMLButtonElement).disabled = !suite || suite.error !== null;
}

export async function loadSuites() {
  offers = await ask("/api/suites");
  offer("suite", offers.map(({ id, title }) => [title === id ? id : `${title} (${id})`, id]));
  showSuite();
}

/**
 * Typing would otherwise go on in whichever field has the focus.
 * @param {string} reason Why the form was refused.
 */
export function showFaultyField(reason) {
  const name = ["temperature", "humidity"].find((own) => reason.includes(own));
  if (!name) return;
  field(form, name).focus();
  field(form, name).select();
}

/**
 * The next scan then replaces the last serial number.
 * @param {string | null} tested The unit that has just had its verdict.
 */
export function awaitScan(tested) {
  lastUnit = tested;
  for (const input of gaugeInputs()) input.value = "";
  field(form, "dut").focus({ preventScroll: true });
  field(form, "dut").select();
}

/** @param {Event} event */
function takeInput(event) {
  for (const name of TEXTS) order[name] = field(form, name).value;
  order.virtual_operator = field(form, "virtual_operator").checked;
  remember("order", order);
  if (event.type === "input") part("retest").hidden = true;
  if (event.target === field(form, "suite")) showSuite();
}

for (const name of TEXTS) field(form, name).value = String(order[name] ?? "");
field(form, "virtual_operator").checked = order.virtual_operator === true;
form.addEventListener("input", takeInput);
form.addEventListener("change", takeInput);
// A scanner ends with Enter, which must not start the rig.
form.addEventListener("keydown", (event) => {
  const scanned = [field(form, "dut"), ...gaugeInputs()];
  const place = scanned.findIndex((input) => input === event.target);
  if (event.key !== "Enter" || place < 0) return;
  event.preventDefault();
  (scanned[place + 1] ?? field(form, "operator")).focus();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const isUnasked = field(form, "dut").value.trim() === lastUnit && part("retest").hidden;
  part("retest").hidden = !isUnasked;
  part("retest").textContent = `${lastUnit} has just been tested. Scan the next unit, or press Start again for a retest.`;
  if (isUnasked) return;
  const serials = Object.fromEntries(gaugeInputs().map((input) => [input.dataset.gauge, input.value]));
  command("/api/start", { ...order, serials });
});
