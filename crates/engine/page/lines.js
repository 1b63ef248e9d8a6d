// Lines of the view, and how pieces of content join into them.

import { CELL, withoutData } from "./text.js";

/** @import { Control } from "./controls.js" */

/** @typedef {{ node: Node, text: string }} Words Its blanks are collapsed, but not trimmed. */
/** @typedef {Words | Control} Part */
/** @typedef {"t" | "h" | "r" | "f" | "n"} Kind Text, heading, row, frame or navigation. */

export class Line {
  /**
   * @param {Kind} kind
   * @param {string} text
   * @param {Part[]} parts
   */
  constructor(kind, text, parts) {
    this.kind = kind;
    this.text = text;
    this.parts = parts;
    /** Where the line stood when lines were last sent. */
    this.index = -1;
  }

  get node() {
    const [first] = this.parts;
    return isControl(first) ? first.element : first.node;
  }
}

export const BREAK = Symbol("break");
export const SPACE = Symbol("space");
/** @typedef {Part | Line | typeof BREAK | typeof SPACE} Piece */

/** @type {(piece: Piece) => piece is Control} */
export const isControl = (piece) => typeof piece === "object" && "role" in piece;

/** @type {(pieces: Piece[]) => Part[]} */
export function partsIn(pieces) {
  const parts = [];
  for (const piece of pieces) {
    if (piece instanceof Line) for (const part of piece.parts) parts.push(part);
    else if (typeof piece === "object") parts.push(piece);
  }
  return parts;
}

/** @type {(pieces: Piece[]) => Line[]} Joins each run of inline pieces into a line. */
export function toLines(pieces) {
  /** @type {Line[]} */
  const lines = [];
  /** @type {Part[]} */
  let parts = [];
  let text = "";
  let wantsSpace = false;
  const endLine = () => {
    if (parts.length) {
      lines.push(new Line("t", withoutData(text), parts));
      parts = [];
    }
    text = "";
  };
  for (const piece of pieces) {
    if (piece === SPACE) wantsSpace = true;
    else if (piece === BREAK || piece instanceof Line) {
      endLine();
      if (piece !== BREAK) lines.push(piece);
    } else {
      const core = piece.text.trim();
      const isApart = isControl(piece);
      if (core) {
        text += text && (wantsSpace || isApart || piece.text[0] === " ") ? ` ${core}` : core;
        parts.push(piece);
      }
      wantsSpace = piece.text.endsWith(" ") || (wantsSpace && !core);
      if (isApart) wantsSpace = true;
    }
  }
  endLine();
  return lines;
}

/** @type {(lines: Line[]) => string} */
const joinText = (lines) =>
  lines.map((line) => (line.kind === "h" ? line.text.replace(/^#+ /, "") : line.text)).join(" ");

/** @type {(lines: Line[], limit: number) => boolean} */
export function fitsOneLine(lines, limit) {
  let length = 0;
  for (const line of lines) {
    length += line.text.length;
    if (line.kind === "f" || line.kind === "r" || length > limit) return false;
  }
  return lines.length > 0;
}

/** @type {(kind: Kind, prefix: string, lines: Line[]) => Line} */
export const joinLines = (kind, prefix, lines) => new Line(kind, prefix + joinText(lines), partsIn(lines));

const CELL_CHARS = 600;
const CELL_LINES = 6;

/** @type {(cells: Line[][]) => Line[]} One line for a row of data; a row that lays out a page keeps its lines. */
export function rowOf(cells) {
  const lines = cells.flat();
  const isData = cells.every((cell) => !cell.length || (cell.length <= CELL_LINES && fitsOneLine(cell, CELL_CHARS)));
  if (cells.length < 2 || !lines.length || !isData) return lines;
  return [new Line("r", CELL + cells.map(joinText).join(CELL) + CELL, partsIn(lines))];
}
