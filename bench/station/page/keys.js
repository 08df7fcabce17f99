// Enter, and a scanner that types like a keyboard, at a prompt.

import { notify, part, SCANS_APART_MS } from "./common.js";

/** Letters that come further apart than this are not one scan. */
const LETTERS_APART_MS = 2000;

/** @type {{id: number, shown_ms: number, starts_motion: boolean, unit: string | null} | null} */
let open = null;
let [typed, typed_ms] = ["", 0];

/**
 * @param {import("./run.js").Prompt | null} prompt
 * @param {string | null} unit The serial number of the unit under test.
 */
export function heedPrompt(prompt, unit) {
  if (prompt?.id === open?.id) return;
  open = prompt && { id: prompt.id, shown_ms: performance.now(), starts_motion: prompt.starts_motion, unit };
}

/** @param {string} scan It is empty for Enter alone. */
function take(scan) {
  if (!open) return;
  if (!part("question").hidden) {
    const buttons = [...part("choices").querySelectorAll("button")];
    const chosen = buttons.find((button) => button.textContent?.toLowerCase() === scan.toLowerCase());
    if (chosen) chosen.click();
    else if (scan) notify(`"${scan}" is not one of the answers.`);
  } else if (scan && scan !== open.unit) {
    notify(`"${scan}" is not the unit under test. Scan that one, or press Enter.`);
  } else if (!open.starts_motion || performance.now() - open.shown_ms > SCANS_APART_MS) {
    if (part("done").checkVisibility()) part("done").click();
  }
}

addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (!open || part("run-page").hidden || target.matches("input, select") || event.ctrlKey || event.metaKey) return;
  if (performance.now() - typed_ms > LETTERS_APART_MS) typed = "";
  // These two keys also work whatever has the focus, unless they are part of a scan.
  const isForFocus = !typed && target.matches("a, summary, button:not(#done)");
  if (event.key === "Enter" && !isForFocus) {
    event.preventDefault();
    if (!event.repeat) take(typed.trim());
    typed = "";
  } else if (event.key.length === 1 && (typed || event.key !== " ")) {
    event.preventDefault();
    [typed, typed_ms] = [typed + event.key, performance.now()];
  }
});
