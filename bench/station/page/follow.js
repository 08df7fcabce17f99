// Keeps the page up with the station, and says so when it is not: an old picture may show a moving rig as still.

import { field, find, forgetNoAnswer, notify, part, sleep } from "./common.js";
import { clearFrames, takeFrame } from "./live.js";
import { showState } from "./run.js";
import { keepStopKey } from "./stop.js";

/**
 * @typedef {import("./live.js").Frame} Frame
 * @typedef {{state: import("./run.js").State, earlier: Frame[], newest: Frame | null, stop_key: string | null}} News
 */

const RUNNING_APART_MS = 20;
const IDLE_APART_MS = 250;
const HIDDEN_APART_MS = 1000;
const STALE_MS = 2000;
const PATIENCE_MS = 5000;
const SILENT = "No connection to the station. The rig may be moving, and Stop may not reach it: use the rig's emergency stop.";
const LOGGED_OUT = "This page is logged out, and the rig may be moving. Give the token that the station printed.";

/**
 * The newest frame that the page has, or null if it needs them all.
 * @type {{run: number, time_s: number} | null}
 */
let reached = null;
/** When the news on show was asked for. By the wall's clock, which goes on while a tablet sleeps. */
let asked_ms = Date.now();
let staleTimer = 0;

/** @param {string | null} trouble Why the page may be out of date, or null if it is not. */
function showTrouble(trouble) {
  document.body.classList.toggle("stale", trouble !== null);
  part("offline").hidden = trouble === null;
  part("log-in").hidden = trouble !== LOGGED_OUT;
  if (trouble && part("offline").textContent !== trouble) part("offline").textContent = trouble;
}

function checkAge() {
  if (Date.now() - asked_ms >= STALE_MS && part("offline").hidden) showTrouble(SILENT);
}

/** @param {News} news */
function show({ state, earlier, newest, stop_key }) {
  keepStopKey(stop_key);
  if (reached?.run !== state.run) {
    clearFrames();
    reached = { run: state.run, time_s: -1 };
  }
  showState(state);
  if (!newest) return;
  [...earlier, newest].forEach(takeFrame);
  reached.time_s = newest.time_s;
}

/** @returns {Promise<News | string>} The news, or why there is none. */
async function fetchNews() {
  const query = reached ? `?run=${reached.run}&after_s=${reached.time_s}` : "";
  try {
    const response = await fetch(`/api/live${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const text = await response.text();
    if (response.ok) return JSON.parse(text);
    return response.status === 401 ? LOGGED_OUT : SILENT;
  } catch {
    return SILENT;
  }
}

/** Returns whether a run is going on. */
async function refresh() {
  const began_ms = Date.now();
  const news = await fetchNews();
  if (typeof news === "string") {
    // The station may come back as a new one, which counts its runs afresh.
    reached = null;
    clearTimeout(staleTimer);
    showTrouble(news);
    return false;
  }
  show(news);
  forgetNoAnswer();
  asked_ms = began_ms;
  const fresh_ms = STALE_MS - (Date.now() - asked_ms);
  showTrouble(fresh_ms > 0 ? null : SILENT);
  clearTimeout(staleTimer);
  staleTimer = setTimeout(() => showTrouble(SILENT), fresh_ms);
  return news.state.running;
}

/** @param {SubmitEvent} event */
async function logIn(event) {
  event.preventDefault();
  const input = field(find("log-in", HTMLFormElement), "token");
  const address = `/?${new URLSearchParams({ token: input.value })}`;
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  notify(response?.status === 401 ? "That is not the station's token." : null);
  input.select();
}

export async function follow() {
  part("log-in").addEventListener("submit", logIn);
  // Timers stand still in a tab that sleeps.
  document.addEventListener("visibilitychange", checkAge);
  for (;;) {
    const isRunning = await refresh().catch(notify);
    const visibleApart_ms = isRunning ? RUNNING_APART_MS : IDLE_APART_MS;
    await sleep(document.hidden ? HIDDEN_APART_MS : visibleApart_ms);
  }
}
