// Panning, zooming and dragging the graph, by pointer, touch and keyboard.

import { all, one } from "./feedback.js";

/** @typedef {{ x: number, y: number }} Point */

/** As the style sheet has a node. */
const BOX = { width: 216, height: 54 };
/** A narrow window has the nodes one below the other. */
const LIST = { below: 600, indent: 52, row: 64 };
const MARGIN = 44;
const STEP = 24;
const ZOOM = { least: 0.1, most: 2.5, step: 1.25 };
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {HTMLElement | null} */
let graph = null;
const camera = { x: 0, y: 0, scale: 1, follows: true };
/** @type {Map<string, Point>} How far the user has moved each node. */
const moves = new Map();

/** @type {(node: HTMLElement, at: number, isList: boolean) => Point} */
function centreOf({ dataset }, at, isList) {
  const move = moves.get(dataset.key ?? "") ?? { x: 0, y: 0 };
  const [x, y] = isList ? [Number(dataset.depth) * LIST.indent, at * LIST.row] : [Number(dataset.x), Number(dataset.y)];
  return { x: x + move.x, y: y + move.y };
}

/** @type {(one: Point, other: Point) => string} From side to side. */
function curve(...ends) {
  const [from, to] = ends.sort((a, b) => a.x - b.x);
  const [start, end] = [from.x + BOX.width / 2, to.x - BOX.width / 2];
  const bend = Math.max(30, (end - start) / 2);
  return `M${start} ${from.y}C${start + bend} ${from.y} ${end - bend} ${to.y} ${end} ${to.y}`;
}

/** @type {(node: Point, parent: Point) => string} Along a rail below or above the parent's picture. */
function elbow(node, parent) {
  const [rail, turn] = [parent.x - BOX.width / 2 + 27, Math.sign(node.y - parent.y) * 12];
  return `M${rail} ${parent.y}V${node.y - turn}q0 ${turn} 12 ${turn}H${node.x}`;
}

/** @type {(centres: Point[]) => void} */
function fit(centres) {
  const { clientWidth, clientHeight } = one(".viewport");
  const [xs, ys] = [centres.map(({ x }) => x), centres.map(({ y }) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const across = clientWidth / (right - left + BOX.width + MARGIN);
  camera.scale = Math.min(1.1, across, clientHeight / (bottom - top + BOX.height + MARGIN));
  camera.x = clientWidth / 2 - ((left + right) / 2) * camera.scale;
  camera.y = clientHeight / 2 - ((top + bottom) / 2) * camera.scale;
}

function place() {
  if (!graph) return;
  const [centres, isList] = [new Map(), graph.clientWidth < LIST.below];
  for (const [at, node] of all(".node", graph).entries()) {
    const { x, y } = centreOf(node, at, isList);
    centres.set(node.dataset.key, { x, y });
    node.style.translate = `${x - BOX.width / 2}px ${y - BOX.height / 2}px`;
  }
  for (const wire of all(".wire", graph)) {
    const path = (isList ? elbow : curve)(centres.get(wire.dataset.key), centres.get(wire.dataset.parent));
    if (wire.getAttribute("d") !== path) wire.setAttribute("d", path);
  }
  if (camera.follows) fit([...centres.values()]);
  one(".world", graph).style.transform = `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})`;
}

/** @type {(node: HTMLElement | null, x: number, y: number) => void} Moves a node, or without one all of them. */
function shift(node, x, y) {
  const key = node?.dataset.key;
  const old = moves.get(key ?? "") ?? { x: 0, y: 0 };
  if (key) moves.set(key, { x: old.x + x / camera.scale, y: old.y + y / camera.scale });
  else Object.assign(camera, { x: camera.x + x, y: camera.y + y });
  camera.follows = false;
  place();
}

/** @type {(factor: number, at?: Point) => void} The point of the window at `at` stays where it is. */
function zoom(factor, at) {
  const { left, top, width, height } = one(".viewport").getBoundingClientRect();
  const [x, y] = at ? [at.x - left, at.y - top] : [width / 2, height / 2];
  const change = Math.min(ZOOM.most, Math.max(ZOOM.least, camera.scale * factor)) / camera.scale;
  camera.scale *= change;
  shift(null, (x - camera.x) * (1 - change), (y - camera.y) * (1 - change));
}

/** @type {Record<string, () => void>} */
const TOOLS = {
  plus: () => zoom(ZOOM.step),
  minus: () => zoom(1 / ZOOM.step),
  fit() {
    camera.follows = true;
    place();
  },
  reload() {
    moves.clear();
    TOOLS.fit();
  },
};
/** @type {Record<string, string>} */
const KEYS = { "+": "plus", "=": "plus", "-": "minus", 0: "fit" };

/** @type {(viewport: HTMLElement) => void} */
function followPointers(viewport) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  /** @type {HTMLElement | null} */
  let held = null;
  let travelled = 0;
  viewport.onpointerdown = (/** @type {any} */ { pointerId, x, y, target, button }) => {
    if (button) return;
    pointers.set(pointerId, { x, y });
    [held, travelled] = [target.closest(".node"), 0];
  };
  viewport.onpointermove = ({ pointerId, x, y }) => {
    const last = pointers.get(pointerId);
    if (!last) return;
    const [, other] = [...pointers].find(([id]) => id !== pointerId) ?? [];
    pointers.set(pointerId, { x, y });
    travelled += Math.hypot(x - last.x, y - last.y);
    if (travelled < 4) return;
    // From here on it is no click on a node.
    viewport.setPointerCapture(pointerId);
    if (!other) return shift(held, x - last.x, y - last.y);
    zoom(Math.hypot(x - other.x, y - other.y) / (Math.hypot(last.x - other.x, last.y - other.y) || 1), other);
  };
  viewport.onpointerup = viewport.onpointerleave = ({ pointerId }) => pointers.delete(pointerId);
  viewport.onclick = (event) => {
    if (travelled >= 4 && event.detail) event.preventDefault();
  };
  viewport.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 500)), event);
  };
}

/** @type {(viewport: HTMLElement) => void} */
function followKeys(viewport) {
  viewport.onkeydown = (/** @type {any} */ event) => {
    const [arrow, tool, node] = [ARROWS[event.key], TOOLS[KEYS[event.key]], event.target.closest(".node")];
    if ((!arrow && !tool) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const step = node ? STEP : -STEP * 2;
    if (arrow) shift(node, arrow[0] * step, arrow[1] * step);
    else tool();
  };
  viewport.addEventListener("focusin", (/** @type {any} */ { target }) => {
    const [frame, box] = [viewport, target].map((part) => part.getBoundingClientRect());
    const into = (/** @type {string} */ near, /** @type {string} */ far) =>
      Math.max(0, frame[near] - box[near]) + Math.min(0, frame[far] - box[far]);
    const [x, y] = [into("left", "right"), into("top", "bottom")];
    if ((x || y) && target.matches(":focus-visible")) shift(null, x, y);
  });
}

const resizing = new ResizeObserver(place);

/** @type {(shown: HTMLElement | null) => void} */
export function showGraph(shown) {
  if (shown !== graph) resizing.disconnect();
  if (shown && shown !== graph) {
    resizing.observe(shown);
    followPointers(one(".viewport", shown));
    followKeys(one(".viewport", shown));
    for (const button of all("[data-graph]", shown)) button.onclick = TOOLS[button.dataset.graph];
  }
  graph = shown;
  place();
}
