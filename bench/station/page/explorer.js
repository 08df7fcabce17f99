// The five-bar explorer. The station works everything out, and this only asks and shows.

import { ask, field, find, fixed, part, reason, recall, remember, showValues } from "./common.js";
import { drawLinkage, drawMaps, joints, workspace } from "./maps.js";

/**
 * @typedef {import("./common.js").Point} Point
 * @typedef {import("./maps.js").Posture} Posture
 * @typedef {{supports_m: Point[], driven_m: number[], distal_m: number[], assembly: string,
 *   working: string[], margin_rad: number}} Design
 * @typedef {{design: Design, angles_rad: Point}} Setting
 * @typedef {{question: "forward", angles_rad: Point} | {question: "reach" | "nearest", tool_m: Point}} Question
 */

const DEGREES = 180 / Math.PI;
const LEGS = [0, 1];
const [form, pose] = [find("design", HTMLFormElement), find("pose", HTMLFormElement)];

/** @type {Design} */
let design;
/** @type {Posture} */
let posture;
/** @type {Posture | null} */
let start = null;
/** @type {import("./maps.js").Plan | null} */
let plan = null;
/**
 * The last goal that was asked for, if the mechanism cannot stand there.
 * @type {{reason: string, at_m: Point | null} | null}
 */
let refusal = null;
let [mapped, held, playing] = ["", "", 0];
/** The field that is being typed in, which no answer may overwrite. */
let editing = /** @type {EventTarget | null} */ (null);
/** The newest wish. While the pointer moves faster than answers come, older ones are dropped. */
let wish = /** @type {(() => Promise<void>) | null} */ (null);
let isAsking = false;

/** @param {string} text */
const note = (text) => (part("explorer-note").textContent = text);

/** @param {() => Promise<void>} work */
async function want(work) {
  cancelAnimationFrame(playing);
  wish = work;
  if (isAsking) return;
  isAsking = true;
  part("explorer-page").ariaBusy = "true";
  while (wish) {
    const next = wish;
    wish = null;
    await next().catch((error) => note(`${reason(error)}.`));
  }
  isAsking = false;
  part("explorer-page").ariaBusy = "false";
}

/**
 * @param {HTMLFormElement} own
 * @param {string} name
 * @param {number} value
 */
function fill(own, name, value) {
  const input = field(own, name);
  if (input === editing) return;
  input.value = String(Number(fixed(value, own === pose ? 1 : 3)));
  // Tab has selected it, so that typing replaces it.
  if (input === document.activeElement) input.select();
}

function fillDesign() {
  for (const leg of LEGS) {
    fill(form, `driven${leg}`, design.driven_m[leg] * 1e3);
    fill(form, `distal${leg}`, design.distal_m[leg] * 1e3);
    ["x", "y"].forEach((axis, k) => fill(form, `support${leg}${axis}`, design.supports_m[leg][k] * 1e3));
  }
  field(form, "assembly").value = design.assembly;
  fill(form, "margin", design.margin_rad * DEGREES);
}

function draw() {
  drawLinkage(design.supports_m, posture, { start, plan, refused_m: refusal?.at_m ?? null });
  const degrees = (/** @type {number} */ rad) => `${fixed(rad * DEGREES, 1)}°`;
  const millimetres = (/** @type {Point} */ point) => point.map((m) => fixed(m * 1e3, 0)).join(", ");
  showValues("posture", [
    ["end point (mm)", millimetres(posture.tool_m)],
    ["θ1", degrees(posture.angles_rad[0])],
    ["θ2", degrees(posture.angles_rad[1])],
    ["from forward", degrees(posture.from_forward_rad)],
    ["from inverse", degrees(posture.from_inverse_rad)],
  ]);
  find("plan", HTMLButtonElement).disabled = !start;
  find("play", HTMLButtonElement).disabled = !plan;
}

async function updateMaps() {
  const wanted = (mapped = JSON.stringify(design));
  /** @type {import("./maps.js").Maps} */
  const maps = await ask("/api/explorer", { design, question: "maps" });
  if (mapped === wanted) drawMaps(maps, held !== "");
}

/** @param {Posture} found */
async function stand(found) {
  [design, posture, refusal] = [{ ...design, working: found.working }, found, null];
  for (const leg of LEGS) {
    field(form, `working${leg}`).value = found.working[leg];
    fill(pose, ["x", "y"][leg], found.tool_m[leg] * 1e3);
    fill(pose, `angle${leg}`, found.angles_rad[leg] * DEGREES);
  }
  remember("explorer", { design, angles_rad: found.angles_rad });
  if (mapped !== JSON.stringify(design)) await updateMaps();
  draw();
}

/**
 * Takes a design and a posture, unless the station refuses them.
 * @param {Design} wanted
 * @param {Question} question
 */
async function move(wanted, question) {
  /** @type {Posture} */
  const found = await ask("/api/explorer", { design: wanted, ...question });
  const mechanism = (/** @type {Design} */ own) => JSON.stringify({ ...own, working: null });
  const isNew = design && mechanism(design) !== mechanism(wanted);
  const remarks = [
    found.within_margin && "This is within the margin of a forward singularity.",
    isNew && start && "The start is cleared, as the mechanism has changed.",
    question.question === "nearest" && "It cannot stand where it was, and has moved to the nearest place.",
  ];
  if (isNew) [start, plan] = [null, null];
  design = wanted;
  note(remarks.filter(Boolean).join(" "));
  await stand(found);
}

/**
 * Moves the mechanism as it is. A place where it cannot stand stays the goal, so that no plan goes elsewhere.
 * @param {Question} question
 */
async function aim(question) {
  try {
    await move(design, question);
    fillDesign();
  } catch (error) {
    refusal = { reason: reason(error), at_m: "tool_m" in question ? question.tool_m : null };
    draw();
    throw error;
  }
}

/** @param {Setting} setting */
async function take({ design: own, angles_rad }) {
  await move(own, { question: "forward", angles_rad });
  fillDesign();
}

export async function openExplorer() {
  if (!posture) await take(recall("explorer") ?? (await ask("/api/explorer")));
}

/** @param {PointerEvent} event */
function drag(event) {
  const svg = held === "angles" ? joints : workspace;
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()?.inverse());
  /** @type {Point} */
  const at = [x, -y];
  const what = held;
  want(() => {
    if (what === "tool") return aim({ question: "reach", tool_m: at });
    if (what === "angles") return aim({ question: "forward", angles_rad: at });
    const supports_m = design.supports_m.map((own, leg) => (what === `support${leg}` ? at : own));
    return take({ design: { ...design, supports_m }, angles_rad: posture.angles_rad });
  });
}

for (const svg of [workspace, joints]) {
  svg.addEventListener("pointerdown", (event) => {
    const { id } = /** @type {Element} */ (event.target);
    held = svg === joints ? "angles" : id.startsWith("support") ? id : "tool";
    svg.setPointerCapture(event.pointerId);
    drag(event);
  });
  svg.addEventListener("pointermove", (event) => held && drag(event));
  svg.addEventListener("lostpointercapture", () => (held = ""));
}

/**
 * @param {HTMLFormElement} own
 * @param {string[]} names
 * @param {number} per_unit How many of the fields' unit make one in SI.
 */
const read = (own, names, per_unit) => /** @type {Point} */ (names.map((name) => Number(field(own, name).value) / per_unit));

part("explorer-page").addEventListener("input", (event) => (editing = event.target));
part("explorer-page").addEventListener("change", () => (editing = null));
pose.addEventListener("change", (event) => {
  const isAngle = /** @type {HTMLInputElement} */ (event.target).name.startsWith("angle");
  const [tool_m, angles_rad] = [read(pose, ["x", "y"], 1e3), read(pose, ["angle0", "angle1"], DEGREES)];
  want(() => aim(isAngle ? { question: "forward", angles_rad } : { question: "reach", tool_m }));
});
form.addEventListener("change", (event) => {
  const wanted = {
    supports_m: LEGS.map((leg) => read(form, [`support${leg}x`, `support${leg}y`], 1e3)),
    driven_m: read(form, ["driven0", "driven1"], 1e3),
    distal_m: read(form, ["distal0", "distal1"], 1e3),
    assembly: field(form, "assembly").value,
    working: LEGS.map((leg) => field(form, `working${leg}`).value),
    margin_rad: read(form, ["margin"], DEGREES)[0],
  };
  // An elbow flips about the end point, and any other change keeps the motors' angles.
  const flipsElbow = /** @type {HTMLInputElement} */ (event.target).name.startsWith("working");
  const { tool_m, angles_rad } = posture;
  want(() =>
    move(wanted, flipsElbow ? { question: "reach", tool_m } : { question: "forward", angles_rad }).catch(() =>
      move(wanted, { question: "nearest", tool_m }),
    ),
  );
});

function play() {
  const began_ms = performance.now();
  const step = () => {
    if (!plan) return;
    const share = Math.min(1, (performance.now() - began_ms) / 1e3 / plan.duration_s);
    stand(plan.postures[Math.round(share * (plan.postures.length - 1))]).catch((error) => note(`${reason(error)}.`));
    if (share < 1) playing = requestAnimationFrame(step);
  };
  cancelAnimationFrame(playing);
  step();
}

part("mark").addEventListener("click", () => {
  [start, plan, refusal] = [posture, null, null];
  note("Now drag the end point to the goal, or type that.");
  draw();
});
part("plan").addEventListener("click", () =>
  want(async () => {
    plan = null;
    draw();
    if (refusal) throw new Error(`no plan can end there. ${refusal.reason}`);
    /** @type {import("./maps.js").Plan} */
    const found = await ask("/api/explorer", { design, question: "plan", from_rad: start?.angles_rad, to_rad: posture.angles_rad });
    plan = found;
    note(`The move takes ${fixed(found.duration_s, 2)} s at up to 90°/s.`);
    draw();
  }),
);
part("play").addEventListener("click", play);
part("reset").addEventListener("click", () =>
  want(async () => {
    [start, plan] = [null, null];
    await take(await ask("/api/explorer"));
  }),
);
