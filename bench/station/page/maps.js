// Draws the five-bar explorer's two maps.

import { dot, find, fixed, line, shape } from "./common.js";

/**
 * @typedef {import("./common.js").Point} Point
 * @typedef {[Point, Point][]} Strips
 * @typedef {{angles_rad: Point, elbows_m: Point[], tool_m: Point, working: string[], assembly: string,
 *   from_forward_rad: number, from_inverse_rad: number, within_margin: boolean}} Posture
 * @typedef {{extent_m: number, reachable_m: Strips, other_assembly_m: Strips, free_rad: Strips, margin_rad: Strips,
 *   singularities: {kind: string, is_own: boolean, points_m: Point[], angles_rad: Point[]}[]}} Maps
 * @typedef {{duration_s: number, postures: Posture[], stretches_rad: Point[][]}} Plan
 */

const JOINTS_EXTENT_RAD = 3.5;

export const [workspace, joints] = [find("workspace", SVGSVGElement), find("joints", SVGSVGElement)];
const [workspaceMap, workspaceTop, jointMap, jointTop] = [workspace, workspace, joints, joints].map((svg) =>
  svg.appendChild(shape("g", {})),
);
let extent_m = 1;

/**
 * @param {Strips} strips
 * @param {string} kind
 */
const region = (strips, kind) =>
  shape("path", { class: kind, d: strips.map(([[x, y], [X, Y]]) => `M${x} ${-y}H${X}V${-Y}H${x}Z`).join("") });

/**
 * Grid lines, with their figures along the lower and the left edge.
 * @param {number} extent
 * @param {number} step
 * @param {(at: number) => string} figure
 */
function scale(extent, step, figure) {
  // Browsers do not draw a font that is a small fraction of a unit, so it is scaled.
  const pixel = extent / 200;
  const label = (/** @type {number} */ at, /** @type {Point} */ [x, y], kind = "") => {
    const text = shape("text", { class: kind, transform: `translate(${x} ${-y}) scale(${pixel})` });
    text.textContent = figure(at);
    return text;
  };
  const last = Math.floor((0.9 * extent) / step);
  const places = Array.from({ length: 2 * last + 1 }, (_, index) => (index - last) * step);
  return places.flatMap((at) => [
    line([[at, -extent], [at, extent]], "grid"),
    line([[-extent, at], [extent, at]], "grid"),
    label(at, [at, 3 * pixel - extent]),
    label(at, [2 * pixel - extent, at + 3 * pixel], "beside"),
  ]);
}

/**
 * @param {Maps} maps
 * @param {boolean} keepsScale As it must under a support that is being dragged.
 */
export function drawMaps(maps, keepsScale) {
  if (!keepsScale) extent_m = maps.extent_m;
  const box = (/** @type {number} */ extent) => `${-extent} ${-extent} ${2 * extent} ${2 * extent}`;
  workspace.setAttribute("viewBox", box(extent_m));
  joints.setAttribute("viewBox", box(JOINTS_EXTENT_RAD));
  const decade_m = 10 ** Math.floor(Math.log10(extent_m / 4));
  const step_m = ([1, 2, 5].find((size) => size * decade_m >= extent_m / 4) ?? 10) * decade_m;
  const lines = maps.singularities.toSorted((a, b) => Number(a.is_own) - Number(b.is_own));
  workspaceMap.replaceChildren(
    region(maps.other_assembly_m, "other"),
    region(maps.reachable_m, "reachable"),
    ...lines.map(({ kind, is_own, points_m }) => line(points_m, is_own ? kind : "foreign")),
    ...scale(extent_m, step_m, (m) => String(Number(fixed(m * 1e3, 2)))),
  );
  jointMap.replaceChildren(
    region(maps.free_rad, "reachable"),
    region(maps.margin_rad, "margin"),
    ...lines.map(({ kind, angles_rad }) => line(angles_rad, kind)),
    ...scale(JOINTS_EXTENT_RAD, Math.PI / 2, (rad) => `${fixed((rad * 180) / Math.PI, 0)}°`),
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

/**
 * @param {Point[]} supports_m
 * @param {Posture} posture
 * @param {{start: Posture | null, plan: Plan | null, refused_m: Point | null}} marks
 */
export function drawLinkage(supports_m, { angles_rad, elbows_m, tool_m, within_margin }, { start, plan, refused_m }) {
  const [radius, near] = [extent_m / 40, within_margin ? "near" : ""];
  const cross = (/** @type {Point} */ [x, y]) =>
    [radius, -radius].map((slope) => line([[x - radius, y - slope], [x + radius, y + slope]], "refused"));
  workspaceTop.replaceChildren(
    line(plan?.postures.map((at) => at.tool_m) ?? [], "path"),
    ...(start ? [dot(start.tool_m, 1.5 * radius, "start")] : []),
    ...(refused_m ? cross(refused_m) : []),
    line([supports_m[0], elbows_m[0], tool_m, elbows_m[1], supports_m[1]], "bar"),
    ...elbows_m.map((elbow_m) => dot(elbow_m, 0.7 * radius, "joint")),
    ...supports_m.map((support_m, leg) => handle(`support${leg}`, support_m, radius, "support")),
    handle("tool", tool_m, radius, near),
  );
  jointTop.replaceChildren(
    ...(plan?.stretches_rad ?? []).map((stretch) => line(stretch, "path")),
    ...(start ? [dot(start.angles_rad, 0.12, "start")] : []),
    handle("angles", angles_rad, 0.08, near),
  );
}
