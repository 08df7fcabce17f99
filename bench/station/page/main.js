// Ties the parts of the page to the address bar and to the station's events.

import { command, find, notify, part } from "./common.js";
import { openExplorer } from "./explorer.js";
import { listRuns } from "./history.js";
import { takeFrame, takeRecent } from "./live.js";
import { loadSuites } from "./order.js";
import { showState } from "./run.js";

// The station repeats its state every two seconds.
const SILENCE_MS = 6000;

function showPage() {
  const [name = "", ...rest] = location.hash.slice(1).split("/");
  const page = ["history", "explorer", "file"].includes(name) ? name : "run";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== `${page}-page`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${page === "file" ? "history" : page}` ? "page" : null;
  }
  // A report opens in a frame, so that Stop stays in reach.
  if (page === "file") find("file", HTMLIFrameElement).contentWindow?.location.replace(`/results/${rest.join("/")}`);
  if (page === "run") loadSuites().catch(notify);
  if (page === "history") listRuns().catch(notify);
  if (page === "explorer") openExplorer().catch(notify);
}

function listen() {
  const events = new EventSource("/api/events");
  const reconnect = () => {
    part("offline").hidden = false;
    events.close();
    listen();
  };
  let silence = setTimeout(reconnect, SILENCE_MS);
  events.addEventListener("state", (event) => {
    clearTimeout(silence);
    silence = setTimeout(reconnect, SILENCE_MS);
    if (!part("offline").hidden) notify(null);
    part("offline").hidden = true;
    showState(JSON.parse(event.data));
  });
  events.addEventListener("recent", (event) => takeRecent(JSON.parse(event.data)));
  events.addEventListener("frame", (event) => takeFrame(JSON.parse(event.data)));
  events.addEventListener("error", () => (part("offline").hidden = false));
}

const stop = () => command("/api/stop", {});
part("stop").addEventListener("click", stop);
addEventListener("keydown", (event) => event.key === "Escape" && stop());
addEventListener("hashchange", showPage);
showPage();
listen();
