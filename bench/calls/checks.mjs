// Ways to tell that a call did its work. Each gets the server, the round's context and the reply.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { imageSize } from "image-size";

/** For the one peer that can be told not to wait for the page after a script. */
export const QUICK = { waitForStableDom: false };

/** The reply has each text or pattern, or what a function of the context gives. */
export const says =
  (...wanted) =>
  (_, context, reply) => {
    for (const one of wanted.map((one) => (typeof one === "function" ? one(context) : one)))
      assert.ok(one.test?.(reply) ?? reply.includes(one), `the reply lacks ${String(one).slice(0, 60)}: ${reply}`);
  };

/** The script that `condition` gives for the context is true in the page. */
export const holds = (condition) => async (server, context) => {
  const script = condition(context);
  const reply = await server.evaluate(`(${script}) ? "HOL" + "DS" : "no"`, QUICK);
  assert.ok(reply.includes("HOLDS"), `this is false in the page: ${script}`);
};

/** The image in the reply, or else the file that it names, is of a size that `fits`. */
export const pictures = (fits) => (server, context, reply) => {
  const [image] = server.images;
  const bytes = image ? Buffer.from(image.data, "base64") : readFileSync(reply.match(/\/\S+\.(jpe?g|png)/)[0]);
  const size = imageSize(bytes);
  assert.ok(fits(size, context), `the picture is ${size.width} by ${size.height}`);
};

/** The content of the round's file `fits`. */
export const saves = (fits) => (_, context) =>
  assert.ok(fits(readFileSync(context.path, "latin1"), context), "the file has something else");
