// Stop. The page loads this by itself, so that a failure in another part cannot take it away.

import { find, part, reason, recall, remember, sleep } from "./common.js";

const ATTEMPT_MS = 2000;
const RETRY_MS = 200;
const FRAME_LOOK_MS = 100;
const SENDING = "Stop is being sent until the station acknowledges it. If this stays, use the rig's emergency stop.";

/** @type {string | null} */
let key = null;
let isSending = false;

/** @param {string | null} given What lets this page stop the rig, should it lose its login. */
export function keepStopKey(given) {
  key = given;
}

/** Returns whether the station has acknowledged it. */
async function attempt() {
  try {
    const response = await fetch("/api/stop", {
      method: "POST",
      headers: key ? { Authorization: `Bearer ${key}` } : {},
      priority: "high",
      signal: AbortSignal.timeout(ATTEMPT_MS),
    });
    const text = await response.text();
    if (!response.ok) part("stopping").textContent = `Stop was refused: use the rig's emergency stop. ${reason(text)}.`;
    return response.ok;
  } catch {
    return false;
  }
}

/** It never gives up, even over a reload: a late Stop does less harm than a lost one. */
async function stop() {
  if (isSending) return;
  isSending = true;
  remember("stopping", true);
  part("stopping").textContent = SENDING;
  part("stopping").hidden = false;
  while (!(await attempt())) await sleep(RETRY_MS);
  part("stopping").hidden = true;
  remember("stopping", false);
  isSending = false;
}

/** @param {KeyboardEvent} event */
function stopOnEscape(event) {
  if (event.key === "Escape") stop();
}

/** @param {Window} view */
function heedEscape(view) {
  view.addEventListener("keydown", stopOnEscape, { capture: true });
  // An open list of choices takes the press for itself, and the page only sees the release.
  view.addEventListener("keyup", stopOnEscape, { capture: true });
}

const frame = find("file", HTMLIFrameElement);

/** Keys that are pressed in the frame never reach the page, and each document in it starts without listeners. */
function heedFrame() {
  const view = frame.contentDocument?.defaultView;
  if (view) heedEscape(view);
  // The browser's own error page cannot be listened to, so it may not keep the focus.
  else if (document.activeElement === frame) frame.blur();
}

part("stop").addEventListener("click", stop);
heedEscape(window);
frame.addEventListener("load", heedFrame);
// A long report can be clicked before it has loaded.
setInterval(heedFrame, FRAME_LOOK_MS);
if (recall("stopping")) stop();
