// Ties the parts of the page to the address bar.

import { find, notify } from "./common.js";
import { openExplorer } from "./explorer.js";
import { follow } from "./follow.js";
import { listRuns } from "./history.js";
import { awaitScan, loadSuites } from "./order.js";
import "./print.js";
import { openRig } from "./rig.js";

function showPage() {
  const [name = "", ...rest] = location.hash.slice(1).split("/");
  const page = ["rig", "history", "explorer", "file"].includes(name) ? name : "run";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== `${page}-page`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${page === "file" ? "history" : page}` ? "page" : null;
  }
  // A report opens in a frame, so that Stop stays in reach.
  if (page === "file") find("file", HTMLIFrameElement).contentWindow?.location.replace(`/results/${rest.join("/")}`);
  if (page === "run") loadSuites().then(awaitScan).catch(notify);
  if (page === "rig") openRig().catch(notify);
  if (page === "history") listRuns().catch(notify);
  if (page === "explorer") openExplorer().catch(notify);
}

addEventListener("hashchange", showPage);
showPage();
follow();
