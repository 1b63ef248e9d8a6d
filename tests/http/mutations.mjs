// Sound messages, spoilt in ways that are the same on every run. FUZZ_CASES and FUZZ_SEED make a longer or another run.
export const CASES = Number(process.env.FUZZ_CASES ?? 200);

const nested = (levels) => (levels ? [nested(levels - 1)] : 0);
const ODD = [null, true, 0, -1, 1.5, 2 ** 53, 1e308, "", "null", "\ud800", "\0\n", "{", "a".repeat(5000)];
ODD.push([], [null], {}, { "": {} }, { $ref: "#" }, nested(60), "[e1 button]", "file:///", "{x}");

let state = Number(process.env.FUZZ_SEED ?? 1);
export function below(count) {
  state = (state * 48_271) % (2 ** 31 - 1);
  return state % count;
}
export const oneOf = (list) => list[below(list.length)];

const placesIn = (value) =>
  value && typeof value === "object"
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

/** A copy with one or two parts replaced, removed, renamed or turned into JSON text. */
export function mutated(sound) {
  const message = structuredClone(sound);
  const places = placesIn(message);
  for (let left = 1 + below(2); left > 0; left--) {
    const [[holder, key], way] = [oneOf(places), below(8)];
    if (way === 0) holder[oneOf(places)[1]] = structuredClone(holder[key]);
    if (way <= 1) delete holder[key];
    else holder[key] = way === 2 ? JSON.stringify(holder[key]) : structuredClone(oneOf(ODD));
  }
  return message;
}

/** Its JSON, with the end cut off. */
export function cutShort(message) {
  const json = JSON.stringify(message);
  return json.slice(0, 1 + below(json.length - 1));
}

export async function inTime(promise, what) {
  let timer;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer to ${JSON.stringify(what).slice(0, 500)}`)), 20_000);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}
