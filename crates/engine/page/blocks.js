// The cache behind the view. A block keeps its lines until its part of the document changes or looks different.

import { changes } from "./changes.js";
import { sightOf } from "./dom.js";

/** @import { Line } from "./lines.js" */

export class Block {
  /** @param {Element} element */
  constructor(element) {
    this.element = element;
    /** @type {Line[]} */
    this.lines = [];
    /** @type {Block[]} */
    this.blocks = [];
    /** @type {Element[]} Style sheets show and hide these without any mutation. */
    this.elements = [];
    /** @type {number[]} */
    this.sights = [];
    /** @type {(() => boolean)[]} Tests for whatever else changes unobserved, such as a field's value. */
    this.checks = [];
    this.hiddenCount = 0;
    /** The last round of checks that it passed. */
    this.round = -1;
  }

  /** @type {<T>(read: () => T) => T} Reads a value that the block's lines depend on. */
  depend(read) {
    const value = read();
    this.checks.push(() => read() === value);
    return value;
  }
}

/** @type {WeakMap<Element, Block>} */
const blocksByElement = new WeakMap();
let checkRound = 0;
let foundUnobservedChange = false;

/** @type {(block: Block) => boolean} */
function check(block) {
  if (changes.restyled.has(block.element)) return false;
  let isCurrent = !changes.touched.has(block.element);
  if (isCurrent) {
    const { elements, sights, checks } = block;
    for (let at = 0; isCurrent && at < elements.length; at++) isCurrent = sightOf(elements[at]) === sights[at];
    for (let at = 0; isCurrent && at < checks.length; at++) isCurrent = checks[at]();
    if (!isCurrent) {
      foundUnobservedChange = true;
      return false;
    }
  }
  for (const inner of block.blocks) isCurrent = check(inner) && isCurrent;
  if (isCurrent) block.round = checkRound;
  return isCurrent;
}

/** @type {(top: Block | undefined) => { isCurrent: boolean, unobserved: boolean }} Marks the blocks that can be reused. */
export function checkBlocks(top) {
  checkRound++;
  foundUnobservedChange = false;
  const isCurrent = top !== undefined && check(top);
  return { isCurrent, unobserved: foundUnobservedChange };
}

/** @type {(element: Element) => Block | undefined} */
export function reusableBlock(element) {
  const block = blocksByElement.get(element);
  return block?.round === checkRound ? block : undefined;
}

/** @type {(block: Block) => void} */
export const keepBlock = (block) => void blocksByElement.set(block.element, block);
