// The live reading, the plots and the mechanism. There is a frame for every 10 ms, and the newest is drawn.

import { dot, find, fixed, line, make, part, shape, showValues } from "./common.js";

/**
 * @typedef {import("./common.js").Point} Point
 * @typedef {{bars: Point[][], guides: Point[][], arrows: {kind: string, from: Point, to: Point}[],
 *   labels: [string, Point][], values: [string, number | null, string][]}} Scene
 * @typedef {{time_s: number, settled: boolean | null, scene?: Scene,
 *   axes: {name: string, position: number, unit: string, current_a: number | null}[],
 *   gauges: {name: string, load: number | null, unit: string, is_overloaded: boolean}[]}} Frame
 * @typedef {{time_s: number, plots: Map<string, Map<string, number>>}} Sample
 */

const SPAN_S = 20;
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#b0569a", "#c79100", "#56b4e9", "#1b1f24", "#8a5700", "#7f7f7f"];
/** @type {Record<string, number>} */
const DECIMALS = { gf: 1, mm: 1, "°": 1, "N·m": 4 };

/** @type {Sample[]} */
let samples = [];
/** @type {Frame | null} */
let undrawn = null;
/** The drawing's lowest and highest corner. It only grows, so that the picture stands still. */
let view = { of: "", low: [0, 0], high: [0, 0] };
let plotted = "";

/** @param {Frame} frame */
function sample({ time_s, axes, gauges }) {
  /** @type {Sample["plots"]} */
  const plots = new Map();
  /** @type {(title: string, name: string, value: number) => unknown} */
  const add = (title, name, value) => plots.set(title, (plots.get(title) ?? new Map()).set(name, value));
  for (const { name, load, unit, is_overloaded } of gauges) add(`Load (${unit})`, name, is_overloaded ? NaN : (load ?? NaN));
  for (const { name, position, unit } of gauges.length ? [] : axes) {
    if (unit === "rad") add("Position (°)", name, (position * 180) / Math.PI);
    else add("Position (mm)", name, position * 1e3);
  }
  for (const { name, current_a } of axes) if (current_a !== null) add("Current (A)", name, current_a);
  return { time_s, plots };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {string} title
 * @param {string[]} names
 */
function plot(canvas, title, names) {
  const [width, height, left] = [canvas.clientWidth, canvas.clientHeight, 64];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const series = names.map((name) => samples.map(({ plots }) => plots.get(title)?.get(name) ?? NaN));
  const values = series.flat().filter(Number.isFinite);
  const [least, most] = [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
  const rough = Math.max(most - least, 1e-3) / 4;
  const step = [1, 2, 5, 10].map((size) => size * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  if (!step) return;
  const [first, last] = [Math.floor(least / step), Math.floor(most / step) + 1];
  const now_s = samples.at(-1)?.time_s ?? 0;
  const x = (/** @type {number} */ time_s) => width - ((now_s - time_s) / SPAN_S) * (width - left);
  const y = (/** @type {number} */ value) => height - 24 - ((value / step - first) / (last - first)) * (height - 32);
  Object.assign(pen, { font: "13px system-ui, sans-serif", textAlign: "right", textBaseline: "middle" });
  for (let tick = first; tick <= last; tick += 1) {
    pen.fillStyle = "#dde1e6";
    pen.fillRect(left, y(tick * step), width, 1);
    pen.fillStyle = "#555d68";
    pen.fillText(fixed(tick * step, Math.max(0, -Math.floor(Math.log10(step)))), left - 6, y(tick * step));
  }
  for (let ago_s = 0; ago_s < SPAN_S; ago_s += 5) pen.fillText(ago_s ? `−${ago_s} s` : "now", x(now_s - ago_s), height - 8);
  series.forEach((own, index) => {
    Object.assign(pen, { strokeStyle: COLOURS[index], lineWidth: 2, lineJoin: "round" });
    pen.beginPath();
    samples.forEach(({ time_s }, row) => pen.lineTo(x(time_s), y(own[row])));
    pen.stroke();
  });
}

function drawPlots() {
  const plots = [...(samples.at(-1)?.plots ?? [])].map(([title, own]) => ({ title, names: [...own.keys()] }));
  if (plotted !== JSON.stringify(plots)) {
    plotted = JSON.stringify(plots);
    const legend = (/** @type {string[]} */ names) =>
      names.map((name, index) => {
        const key = make("span", "", name);
        key.style.setProperty("--colour", COLOURS[index]);
        return key;
      });
    const parts = plots.map(({ title, names }) => [make("h2", "", title), make("p", "legend", ...legend(names)), make("canvas", "")]);
    part("plots").replaceChildren(...parts.flat());
  }
  part("plots").querySelectorAll("canvas").forEach((canvas, index) => plot(canvas, plots[index].title, plots[index].names));
}

/**
 * @param {Scene["arrows"][number]} arrow
 * @param {number} size The drawing's.
 */
function drawArrow({ kind, from, to }, size) {
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  const head = Math.min(0.4, (0.025 * size) / (Math.hypot(dx, dy) || 1));
  /** @type {(side: number) => Point} */
  const barb = (side) => [to[0] - head * (dx + (side * dy) / 2), to[1] - head * (dy - (side * dx) / 2)];
  return line([from, to, barb(1), to, barb(-1)], `arrow ${kind}`);
}

/** @param {Scene} scene */
function drawScene({ bars, guides, arrows: all, labels, values }) {
  const arrows = all.filter(({ to }) => to.every(Number.isFinite));
  const points = [...bars.flat(), ...guides.flat(), ...arrows.map(({ to }) => to), ...labels.map(([, at]) => at)];
  if (!points.length) return;
  const of = `${bars.length} ${guides.length} ${labels.length}`;
  if (view.of !== of) view = { of, low: [...points[0]], high: [...points[0]] };
  for (const point of points) {
    view.low = view.low.map((low, k) => Math.min(low, point[k]));
    view.high = view.high.map((high, k) => Math.max(high, point[k]));
  }
  const [width, height] = [0, 1].map((k) => view.high[k] - view.low[k]);
  const size = Math.max(width, 2 * height, 1);
  const [svg, edge] = [find("scene", SVGSVGElement), 0.05 * size];
  svg.setAttribute("viewBox", `${view.low[0] - edge} ${-view.high[1] - edge} ${width + 2 * edge} ${height + 2 * edge}`);
  const texts = labels.map(([text, [x, y]]) => {
    const label = shape("text", { x, y: -y, "font-size": 0.03 * size });
    label.textContent = text;
    return label;
  });
  svg.replaceChildren(
    ...guides.map((guide) => line(guide, "guide")),
    ...bars.map((bar) => line(bar, "bar")),
    ...bars.flat().map((joint) => dot(joint, 0.01 * size, "joint")),
    ...arrows.map((arrow) => drawArrow(arrow, size)),
    ...texts,
  );
  const kinds = [...new Set(arrows.map(({ kind }) => kind))];
  part("scene-legend").replaceChildren(...(kinds.length > 1 ? kinds : []).map((kind) => make("span", kind, kind)));
  showValues("values", values.map(([name, value, unit]) => [name, `${fixed(value, DECIMALS[unit] ?? 3)} ${unit}`]));
}

function draw() {
  const frame = undrawn;
  undrawn = null;
  if (!frame) return;
  const gauge = frame.gauges.length === 1 ? frame.gauges[0] : null;
  const overloaded = frame.gauges.filter(({ is_overloaded }) => is_overloaded).map(({ name }) => name);
  const reading = gauge && `${fixed(gauge.load, DECIMALS[gauge.unit] ?? 3)} ${gauge.unit}`;
  const steadiness = frame.settled === null ? "\u00a0" : frame.settled ? "steady" : "settling";
  part("reading").textContent = overloaded.length ? "overload" : reading;
  part("reading").className = overloaded.length ? "fail" : "";
  part("steadiness").textContent = overloaded.length ? `Take the load off ${overloaded.join(", ")}` : steadiness;
  drawPlots();
  if (frame.scene) drawScene(frame.scene);
}

/** @param {Frame} frame */
export function takeFrame(frame) {
  samples.push(sample(frame));
  while (samples[0].time_s < frame.time_s - SPAN_S) samples.shift();
  if (!undrawn) requestAnimationFrame(draw);
  undrawn = frame;
}

export function clearFrames() {
  [samples, undrawn, view.of] = [[], null, ""];
  for (const id of ["reading", "steadiness", "values", "scene-legend"]) part(id).replaceChildren();
  find("scene", SVGSVGElement).replaceChildren();
  drawPlots();
}
