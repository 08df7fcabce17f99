// Asks the station to take the rig. A refusal is shown on the page that asked, and on no other.

import { ask, notify } from "./common.js";

let isUnderWay = false;
let isOwn = false;

/**
 * @param {string} path
 * @param {object} body
 */
export async function launch(path, body) {
  if (isUnderWay) return;
  isUnderWay = isOwn = true;
  notify(null);
  location.hash = "run";
  await ask(path, body).catch((error) => {
    isOwn = false;
    notify(error);
  });
  isUnderWay = false;
}

/** Whether the run that has just ended was asked for here. It says so once. */
export function takeOwn() {
  const was = isOwn;
  isOwn = false;
  return was;
}
