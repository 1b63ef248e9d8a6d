// A twisty cube. Its axes are those of CSS: x to the right, y down, and z towards the reader.

/** @typedef {number[]} Vector */
/** @typedef {{ home: Vector, axes: Vector[] }} Piece `axes` is where its own x, y and z point now. */

/** @type {Record<string, { colour: string, right: Vector, down: Vector, normal: Vector }>} As seen from outside. */
export const FACES = {
  U: { colour: "white", right: [1, 0, 0], down: [0, 0, 1], normal: [0, -1, 0] },
  R: { colour: "red", right: [0, 0, -1], down: [0, 1, 0], normal: [1, 0, 0] },
  F: { colour: "green", right: [1, 0, 0], down: [0, 1, 0], normal: [0, 0, 1] },
  D: { colour: "yellow", right: [1, 0, 0], down: [0, 0, -1], normal: [0, 1, 0] },
  L: { colour: "orange", right: [0, 0, 1], down: [0, 1, 0], normal: [-1, 0, 0] },
  B: { colour: "blue", right: [-1, 0, 0], down: [0, 1, 0], normal: [0, 0, -1] },
};

const STEPS = [-1, 0, 1];
/** By the number of clockwise quarter turns, less one. */
const SUFFIXES = ["", "2", "'"];
const MOST_MOVES = 100;
const LONGEST_HISTORY = 1000;

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** A clockwise quarter turn about `axis`. @type {(axis: Vector, vector: Vector) => Vector} */
const turned = (axis, vector) =>
  axis.map((part, at) => {
    const [next, last] = [(at + 1) % 3, (at + 2) % 3];
    return axis[next] * vector[last] - axis[last] * vector[next] + part * dot(axis, vector);
  });

/** How far a piece lies along a direction. @type {(piece: Piece, direction: Vector) => number} */
const along = ({ home, axes }, direction) =>
  dot(
    home,
    axes.map((axis) => dot(axis, direction)),
  );

/** @param {string} move */
export const quartersOf = (move) => SUFFIXES.indexOf(move.slice(1)) + 1;

/** @param {string} text */
export function parseMoves(text) {
  const moves = text.replace(/[’′]/g, "'").match(/[^\s,]['2]?/g) ?? [];
  if (!moves.length || moves.length > MOST_MOVES || moves.some((move) => !FACES[move[0]]))
    throw new Error(`Give 1 to ${MOST_MOVES} moves of the faces U, R, F, D, L and B, such as R U' F2.`);
  return moves;
}

/** @param {number} length */
export function randomMoves(length) {
  const pick = (/** @type {string[]} */ choices) => choices[Math.floor(Math.random() * choices.length)];
  let face = "";
  return Array.from({ length }, () => {
    face = pick(Object.keys(FACES).filter((other) => other !== face));
    return face + pick(SUFFIXES);
  });
}

export class Cube {
  /** @type {Piece[]} */
  pieces = STEPS.flatMap((x) => STEPS.flatMap((y) => STEPS.map((z) => [x, y, z]))).map((home) => ({
    home,
    axes: [FACES.R.normal, FACES.D.normal, FACES.F.normal],
  }));
  /** @type {string[]} The moves since it was last solved, with those of one face in a row joined. */
  history = [];

  /** @param {string} move */
  layer = (move) => this.pieces.filter((piece) => along(piece, FACES[move[0]].normal) === 1);

  /** @param {string} move */
  turn(move) {
    const [face, last] = [move[0], this.history.at(-1)];
    if (this.history.length >= LONGEST_HISTORY && last?.[0] !== face)
      throw new Error(`The cube remembers ${LONGEST_HISTORY} moves. Reset it, or let it autoplay.`);
    for (const piece of this.layer(move))
      for (let quarter = 0; quarter < quartersOf(move); quarter++)
        piece.axes = piece.axes.map((axis) => turned(FACES[face].normal, axis));
    const earlier = last?.[0] === face ? quartersOf(this.history.splice(-1)[0]) : 0;
    const quarters = (earlier + quartersOf(move)) % 4;
    if (quarters) this.history.push(face + SUFFIXES[quarters - 1]);
    if (this.isSolved) this.history = [];
  }

  /** The moves that take every move back. */
  wayBack = () => this.history.toReversed().map((move) => move[0] + SUFFIXES[3 - quartersOf(move)]);

  /** Each face's nine stickers, row by row, by the first letters of their colours. */
  faces() {
    const stickers = Object.entries(FACES).map(([name, { right, down, normal }]) => {
      const place = (/** @type {Piece} */ piece) => along(piece, down) * 3 + along(piece, right);
      const colourOf = (/** @type {Piece} */ { axes }) => {
        const own = axes.map((axis) => dot(axis, normal));
        return Object.values(FACES).find((face) => dot(face.normal, own) === 1)?.colour[0];
      };
      const pieces = this.layer(name).sort((a, b) => place(a) - place(b));
      return [name, pieces.map(colourOf).join("")];
    });
    return /** @type {Record<string, string>} */ (Object.fromEntries(stickers));
  }

  get isSolved() {
    return Object.values(this.faces()).every((stickers) => new Set(stickers).size === 1);
  }
}
