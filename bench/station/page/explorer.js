// The five-bar explorer. The station works everything out, and this only asks and draws.

import { ask, dot, field, find, fixed, line, part, reason, recall, remember, shape, showValues } from "./common.js";

/**
 * @typedef {import("./common.js").Point} Point
 * @typedef {[Point, Point][]} Strips
 * @typedef {{supports_m: Point[], driven_m: number[], distal_m: number[], assembly: string,
 *   working: string[], margin_rad: number}} Design
 * @typedef {{angles_rad: Point, elbows_m: Point[], tool_m: Point, working: string[], assembly: string,
 *   from_forward_rad: number, from_inverse_rad: number, within_margin: boolean}} Posture
 * @typedef {{extent_m: number, reachable_m: Strips, other_assembly_m: Strips, free_rad: Strips,
 *   margin_rad: Strips, singularities: {kind: string, points_m: Point[], angles_rad: Point[]}[]}} Maps
 * @typedef {{duration_s: number, postures: Posture[], stretches_rad: Point[][]}} Plan
 * @typedef {{design: Design, angles_rad: Point}} Setting
 */

const DEGREES = 180 / Math.PI;
const form = find("design", HTMLFormElement);
const [workspace, joints] = [find("workspace", SVGSVGElement), find("joints", SVGSVGElement)];
const [workspaceMap, workspaceTop, jointMap, jointTop] = [workspace, workspace, joints, joints].map((svg) =>
  svg.appendChild(shape("g", {})),
);

/** @type {Design} */
let design;
/** @type {Posture} */
let posture;
/** @type {Posture | null} */
let start = null;
/** @type {Plan | null} */
let plan = null;
let [mapped, extent_m, held, playing] = ["", 1, "", 0];
/** The newest wish. While the pointer moves faster than answers come, older ones are dropped. */
let wish = /** @type {(() => Promise<void>) | null} */ (null);
let isAsking = false;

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
    await next().catch((error) => {
      part("explorer-note").textContent = `${reason(error)}.`;
      if (posture) fillForm();
    });
  }
  isAsking = false;
  part("explorer-page").ariaBusy = "false";
}

/**
 * @param {Strips} strips
 * @param {string} kind
 */
const region = (strips, kind) =>
  shape("path", { class: kind, d: strips.map(([[x, y], [X, Y]]) => `M${x} ${-y}H${X}V${-Y}H${x}Z`).join("") });

/** @param {Maps} maps */
function drawMaps(maps) {
  // The scale stays as it is under a support that is being dragged.
  if (!held) extent_m = maps.extent_m;
  workspace.setAttribute("viewBox", `${-extent_m} ${-extent_m} ${2 * extent_m} ${2 * extent_m}`);
  joints.setAttribute("viewBox", "-3.3 -3.3 6.6 6.6");
  workspaceMap.replaceChildren(
    region(maps.other_assembly_m, "other"),
    region(maps.reachable_m, "reachable"),
    ...maps.singularities.map(({ kind, points_m }) => line(points_m, kind)),
  );
  const turn = Math.PI;
  jointMap.replaceChildren(
    region(maps.free_rad, "reachable"),
    region(maps.margin_rad, "margin"),
    line([[-turn, -turn], [turn, -turn], [turn, turn], [-turn, turn], [-turn, -turn]], "guide"),
    ...maps.singularities.map(({ kind, angles_rad }) => line(angles_rad, kind)),
  );
}

/**
 * @param {string} id
 * @param {Point} at
 * @param {number} radius
 * @param {string} kind
 */
function handle(id, at, radius, kind) {
  const made = dot(at, radius, `handle ${kind}`);
  made.id = id;
  return made;
}

function drawPosture() {
  const { angles_rad, elbows_m, tool_m, within_margin } = posture;
  const [radius, near] = [extent_m / 40, within_margin ? "near" : ""];
  workspaceTop.replaceChildren(
    line(plan?.postures.map((at) => at.tool_m) ?? [], "path"),
    ...(start ? [dot(start.tool_m, 1.5 * radius, "start")] : []),
    line([design.supports_m[0], elbows_m[0], tool_m, elbows_m[1], design.supports_m[1]], "bar"),
    ...elbows_m.map((elbow_m) => dot(elbow_m, 0.7 * radius, "joint")),
    ...design.supports_m.map((support_m, leg) => handle(`support${leg}`, support_m, radius, "support")),
    handle("tool", tool_m, radius, near),
  );
  jointTop.replaceChildren(
    ...(plan?.stretches_rad ?? []).map((stretch) => line(stretch, "path")),
    ...(start ? [dot(start.angles_rad, 0.12, "start")] : []),
    handle("angles", angles_rad, 0.08, near),
  );
  const degrees = (/** @type {number} */ rad) => `${fixed(rad * DEGREES, 1)}°`;
  const millimetres = (/** @type {Point} */ point) => point.map((m) => fixed(m * 1e3, 0)).join(", ");
  showValues("posture", [
    ["end point (mm)", millimetres(tool_m)],
    ["θ1", degrees(angles_rad[0])],
    ["θ2", degrees(angles_rad[1])],
    ["from forward", degrees(posture.from_forward_rad)],
    ["from inverse", degrees(posture.from_inverse_rad)],
    ["support 1 (mm)", millimetres(design.supports_m[0])],
    ["support 2 (mm)", millimetres(design.supports_m[1])],
  ]);
  find("plan", HTMLButtonElement).disabled = !start;
  find("play", HTMLButtonElement).disabled = !plan;
}

/** A late answer must not wipe out what is being typed, so it fills the form only if that changes it. */
let filled = "";

function fillForm() {
  filled = JSON.stringify({ ...design, supports_m: null });
  for (const leg of [0, 1]) {
    field(form, `driven${leg}`).value = String(Number(fixed(design.driven_m[leg] * 1e3, 3)));
    field(form, `distal${leg}`).value = String(Number(fixed(design.distal_m[leg] * 1e3, 3)));
    field(form, `working${leg}`).value = design.working[leg];
  }
  field(form, "assembly").value = design.assembly;
  field(form, "margin").value = String(Number(fixed(design.margin_rad * DEGREES, 2)));
}

/**
 * Takes a design and a posture, unless the station refuses them.
 * @param {Design} wanted
 * @param {{question: "forward", angles_rad: Point} | {question: "inverse", tool_m: Point}} question
 */
async function move(wanted, question) {
  /** @type {Posture} */
  const found = await ask("/api/explorer", { design: wanted, ...question });
  const next = { ...wanted, assembly: found.assembly, working: found.working };
  const mechanism = (/** @type {Design} */ own) => JSON.stringify({ ...own, working: null });
  if (design && mechanism(design) !== mechanism(next)) [start, plan] = [null, null];
  [design, posture] = [next, found];
  if (mapped !== JSON.stringify(design)) {
    drawMaps(await ask("/api/explorer", { design, question: "maps" }));
    mapped = JSON.stringify(design);
  }
  part("explorer-note").textContent = found.within_margin ? "This is within the margin of a forward singularity." : "";
  remember("explorer", { design, angles_rad: posture.angles_rad });
  if (filled !== JSON.stringify({ ...design, supports_m: null })) fillForm();
  drawPosture();
}

/** @param {Setting} setting */
const take = ({ design: own, angles_rad }) => move(own, { question: "forward", angles_rad });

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
    if (what === "tool") return move(design, { question: "inverse", tool_m: at });
    if (what === "angles") return take({ design, angles_rad: at });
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

form.addEventListener("change", (event) => {
  const number = (/** @type {string} */ name) => Number(field(form, name).value);
  const wanted = {
    ...design,
    driven_m: [0, 1].map((leg) => number(`driven${leg}`) / 1e3),
    distal_m: [0, 1].map((leg) => number(`distal${leg}`) / 1e3),
    working: [0, 1].map((leg) => field(form, `working${leg}`).value),
    assembly: field(form, "assembly").value,
    margin_rad: number("margin") / DEGREES,
  };
  // An elbow flips about the end point, and any other change keeps the motors' angles.
  const flipsElbow = /** @type {HTMLInputElement} */ (event.target).name.startsWith("working");
  const { tool_m, angles_rad } = posture;
  want(() => move(wanted, flipsElbow ? { question: "inverse", tool_m } : { question: "forward", angles_rad }));
});

function play() {
  const began_ms = performance.now();
  const step = () => {
    if (!plan) return;
    const share = Math.min(1, (performance.now() - began_ms) / 1e3 / plan.duration_s);
    posture = plan.postures[Math.round(share * (plan.postures.length - 1))];
    drawPosture();
    if (share < 1) playing = requestAnimationFrame(step);
  };
  cancelAnimationFrame(playing);
  step();
}

part("mark").addEventListener("click", () => {
  [start, plan] = [posture, null];
  part("explorer-note").textContent = "Now drag the end point or the joint-space point to the goal.";
  drawPosture();
});
part("plan").addEventListener("click", () =>
  want(async () => {
    plan = await ask("/api/explorer", { design, question: "plan", from_rad: start?.angles_rad, to_rad: posture.angles_rad });
    part("explorer-note").textContent = `The move takes ${fixed(plan?.duration_s ?? null, 2)} s at up to 90°/s.`;
    drawPosture();
  }),
);
part("play").addEventListener("click", play);
part("reset").addEventListener("click", () => want(async () => take(await ask("/api/explorer"))));
