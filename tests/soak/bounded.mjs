import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";

/** Past the daemon's own deadline for a call. */
export const PATIENCE_MS = 60_000;

export class Hang extends Error {}

export function bounded(what, work, limit = PATIENCE_MS) {
  let timer;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Hang(`${what} took over ${limit / 1000} s`)), limit);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** Looks until `complaints` gives none, and resolves to those that are left at the limit. */
export async function lasting(complaints, limit = 20_000) {
  const end = performance.now() + limit;
  for (;;) {
    const left = await complaints();
    if (!left.length || performance.now() > end) return left;
    await pause(100);
  }
}

export const until = async (complaints) => assert.deepEqual(await lasting(complaints, PATIENCE_MS), []);
