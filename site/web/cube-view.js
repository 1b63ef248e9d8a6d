// The one cube that the reader and the agents share, drawn with CSS transforms.
import { Cube, dot, FACES, quartersOf, randomMoves } from "./cube.js";
import { all, element, word } from "./page.js";

/** @import { Piece, Vector } from "./cube.js" */

const TURN_MS = 240;
const LONGEST_PLAY_MS = 8000;
const DEGREES_A_PIXEL = 0.5;

let cube = new Cube();
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** @param {Vector[]} axes */
const matrix = (axes) => `matrix3d(${axes.map((axis) => [...axis, 0])},0,0,0,1)`;
/** @param {Piece} piece */
const placeOf = ({ axes, home }) => `${matrix(axes)} translate3d(${home.map((step) => `${step}em`)})`;

function draw() {
  for (const [at, shown] of all(".piece").entries()) shown.style.transform = placeOf(cube.pieces[at]);
  for (const state of all(".live #cube-state")) state.textContent = word(cube.isSolved ? "cube.solved" : "cube.mixed");
}

/** @param {string} move @param {number} duration */
async function animate(move, duration) {
  const shown = all(".piece");
  if (!shown.length || document.hidden || matchMedia("(prefers-reduced-motion)").matches) return;
  const degrees = [90, 180, -90][quartersOf(move) - 1];
  const animations = cube.layer(move).map((piece) => {
    const transform = [0, degrees].map((angle) => `rotate3d(${FACES[move[0]].normal},${angle}deg) ${placeOf(piece)}`);
    return shown[cube.pieces.indexOf(piece)].animate(
      { transform },
      { duration, easing: "ease-in-out", fill: "forwards" },
    );
  });
  // An animation never finishes in a tab that is hidden meanwhile.
  await new Promise((resolve) => setTimeout(resolve, duration));
  for (const animation of animations) animation.cancel();
}

/** @type {Record<string, (given: { moves?: string[], length?: number }) => string[]>} The moves of each action. */
const PLANS = {
  state: () => [],
  move: ({ moves = [] }) => moves,
  scramble: ({ length = 20 }) => randomMoves(length),
  autoplay: () => cube.wayBack(),
  reset() {
    cube = new Cube();
    draw();
    return [];
  },
};

export const CUBE_ACTIONS = Object.keys(PLANS);

/** Actions take turns. @param {string} action @param {Parameters<(typeof PLANS)[string]>[0]} [given] @param {AbortSignal} [signal] */
export function play(action, given = {}, signal) {
  const played = queue.then(async () => {
    signal?.throwIfAborted();
    const moves = PLANS[action](given);
    for (const move of moves) {
      signal?.throwIfAborted();
      await animate(move, Math.min(TURN_MS, LONGEST_PLAY_MS / moves.length));
      cube.turn(move);
      draw();
    }
    const isWatched = all(".cube").length > 0 && !document.hidden;
    return { played: moves.join(" "), solved: cube.isSolved, faces: cube.faces(), watched: isWatched };
  });
  queue = played.catch(() => {});
  return played;
}

/** @param {Piece} piece */
function pieceElement({ home }) {
  const sides = Object.values(FACES).map(({ colour, right, down, normal }) => {
    const side = element("i", { className: dot(home, normal) === 1 ? colour : "" });
    side.style.transform = `${matrix([right, down, normal])} translateZ(0.5em)`;
    return side;
  });
  return element("div", { className: "piece" }, ...sides);
}

export function mountCube() {
  for (const stage of all(".cube")) {
    const body = element("div", {}, ...cube.pieces.map(pieceElement));
    const view = { x: -26, y: -36 };
    stage.replaceChildren(body);
    stage.onpointerdown = ({ pointerId }) => stage.setPointerCapture(pointerId);
    stage.onpointermove = ({ pointerId, movementX, movementY }) => {
      if (!stage.hasPointerCapture(pointerId)) return;
      view.x -= movementY * DEGREES_A_PIXEL;
      view.y += movementX * DEGREES_A_PIXEL;
      body.style.transform = `rotateX(${view.x}deg) rotateY(${view.y}deg)`;
    };
  }
  for (const button of all("[data-move]")) button.onclick = () => play("move", { moves: [`${button.dataset.move}`] });
  for (const button of all("[data-cube]")) button.onclick = () => play(`${button.dataset.cube}`);
  draw();
}
