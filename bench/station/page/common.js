// What the parts of the page share. Text only ever enters the page as text.

/** @typedef {[number, number]} Point */

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${id}`);
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
export const field = (form, name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
export function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

/**
 * Drawings come with y upwards, and SVG has it downwards.
 * @param {Point[]} points
 * @param {string} kind
 */
export const line = (points, kind) =>
  shape("polyline", { class: kind, points: points.map(([x, y]) => `${x},${-y}`).join(" ") });

/**
 * @param {Point} at
 * @param {number} radius
 * @param {string} kind
 */
export const dot = ([x, y], radius, kind) => shape("circle", { class: kind, cx: x, cy: -y, r: radius });

/**
 * @param {number | null} value
 * @param {number} decimals
 */
export const fixed = (value, decimals) =>
  value === null ? "–" : (Number(value.toFixed(decimals)) + 0).toFixed(decimals);

/**
 * @param {string} id
 * @param {[string, string][]} pairs
 */
export function showValues(id, pairs) {
  part(id).replaceChildren(...pairs.map(([name, value]) => make("div", "", make("dt", "", name), make("dd", "", value))));
}

/** @param {number} duration_ms */
export const sleep = (duration_ms) => new Promise((wake) => setTimeout(wake, duration_ms));

/** A scanner may read a label twice, and a finger may bounce. What follows this soon confirms nothing. */
export const SCANS_APART_MS = 1000;

const PATIENCE_MS = 30_000;
const NO_ANSWER = "The station did not answer; check that it is running, and try again";

/**
 * Sends a POST if there is a body. A refusal is thrown, with the station's reason.
 * @template T
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS), ...(body ? post : {}) }).catch(() => {
    throw new Error(NO_ANSWER);
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {unknown} error */
export function reason(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {unknown} error What went wrong, or null to take the last notice away. */
export function notify(error) {
  part("notice").hidden = error === null;
  part("notice").textContent = error === null ? "" : reason(error);
}

/** For when the station answers again. */
export function forgetNoAnswer() {
  if (part("notice").textContent === NO_ANSWER) notify(null);
}

/**
 * @param {string} path
 * @param {object} body
 */
export function command(path, body) {
  notify(null);
  return ask(path, body).catch(notify);
}

/**
 * Keeps something through a reload, where the browser allows that.
 * @param {string} key
 * @param {unknown} value
 */
export function remember(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The page works without it.
  }
}

/**
 * @template T
 * @param {string} key
 * @returns {T | null}
 */
export function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} path In the folder of results. */
export const fileLink = (path) => `#file/${path.split("/").map(encodeURIComponent).join("/")}`;

/** @param {string} folder */
export const reportLink = (folder) => fileLink(`${folder}/report.html`);
