// Choices that the same seed repeats.
import { createHash } from "node:crypto";

export function randomOf(seed) {
  let drawn = 0;
  const below = (limit) => createHash("sha1").update(`${seed} ${drawn++}`).digest().readUInt32BE() % limit;
  return { below, pick: (choices) => choices[below(choices.length)] };
}
