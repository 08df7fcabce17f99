// Printing what the frame shows. A browser would print the frame as one cut-off sheet.

import { find, part } from "./common.js";

const frame = find("file", HTMLIFrameElement);
const ownStyle = find("style", HTMLLinkElement);
const title = document.title;

/** For the browser's own menu: on paper, the page becomes a copy of the document. */
function standIn() {
  const shown = frame.contentDocument;
  if (part("file-page").hidden || !shown?.body) return;
  const rules = [...shown.styleSheets].flatMap((sheet) => [...sheet.cssRules].map((rule) => rule.cssText));
  const sheet = new CSSStyleSheet({ media: "print" });
  sheet.replaceSync(`${rules.join("\n")} body > :not(#printed) { display: none !important; }`);
  document.adoptedStyleSheets = [sheet];
  ownStyle.media = "screen";
  document.title = shown.title;
  part("printed").replaceChildren(...[...shown.body.childNodes].map((node) => document.importNode(node, true)));
}

function standDown() {
  part("printed").replaceChildren();
  document.adoptedStyleSheets = [];
  ownStyle.media = "all";
  document.title = title;
}

addEventListener("beforeprint", standIn);
addEventListener("afterprint", standDown);
part("print").addEventListener("click", () => frame.contentWindow?.print());
