import { createHash } from "node:crypto";

/** Choices that follow from a seed. */
export class Chance {
  #drawn = 0;

  constructor(seed) {
    this.seed = seed;
  }

  below = (limit) =>
    createHash("sha256")
      .update(`${this.seed} ${this.#drawn++}`)
      .digest()
      .readUInt32BE() % limit;
  oneIn = (count) => this.below(count) === 0;
  pick = (things) => things[this.below(things.length)];

  shuffled(things) {
    const left = [...things];
    return things.map(() => left.splice(this.below(left.length), 1)[0]);
  }
}
