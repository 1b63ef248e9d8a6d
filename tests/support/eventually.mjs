import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";

/** The first truthy value of `holds`. */
export async function eventually(holds) {
  for (let attempt = 0; attempt < 400; attempt++) {
    const value = await holds();
    if (value) return value;
    await pause(50);
  }
  assert.fail(`this never came true: ${holds}`);
}
