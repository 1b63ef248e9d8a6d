// Behind another tab, Firefox runs timers once a second and frame callbacks more seldom still. While an agent works
// there, this runs them on time by the extension's clock. It is used in both worlds, so it leans on no page's built-ins.

/** @typedef {{ due: number, run: () => void, cancel?: () => void }} Due */

const FRAME_MS = 1000 / 60;
/** As browsers clamp timers that re-arm. */
const NESTED_MS = 4;

/**
 * @param {any} scope Whose functions are replaced.
 * @param {() => boolean} isPaced
 * @param {(ms: number) => void} askClock
 * @returns {() => void} To be called when that time has come, and when pacing begins.
 */
export function pace(scope, isPaced, askClock) {
  const { apply } = Reflect;
  const { ceil, max } = Math;
  const now = performance.now.bind(performance);
  /** @type {Record<string, Due>} */
  const waiting = Object.create(null);
  const tasks = new MessageChannel();
  const post = tasks.port2.postMessage.bind(tasks.port2);
  let [isPosted, isNested] = [false, false];

  function tick() {
    if (isPosted || !isPaced()) return;
    isPosted = true;
    post(0);
  }

  // Each runs in a task of its own, so that its microtasks follow it.
  tasks.port1.onmessage = () => {
    isPosted = false;
    let first;
    for (const key in waiting) if (!first || waiting[key].due < first.due) first = waiting[key];
    if (!first || !isPaced()) return;
    if (first.due > now()) return askClock(first.due - now());
    tick();
    first.cancel?.();
    isNested = true;
    try {
      first.run();
    } finally {
      isNested = false;
    }
  };

  /** @type {(name: string, call: (native: Function, self: any, args: any[]) => unknown) => void} */
  const wrap = (name, call) => {
    scope[name] = new Proxy(scope[name], /** @type {object} */ ({ __proto__: null, apply: call }));
  };
  for (const [start, cancel, pool] of [
    ["setTimeout", "clearTimeout", "t"],
    ["setInterval", "clearInterval", "t"],
    ["requestAnimationFrame", "cancelAnimationFrame", "f"],
  ]) {
    const [cancelNatively, repeats] = [scope[cancel], start === "setInterval"];
    wrap(start, (native, self, args) => {
      const callback = args[0];
      if (typeof callback !== "function" || (self && self !== window && self !== scope))
        return apply(native, self, args);
      // As the browser would, which then calls no object's `valueOf` a second time.
      if (pool === "t") args[1] |= 0;
      const delay = max(pool === "t" ? args[1] : 0, repeats || isNested ? NESTED_MS : 0);
      /** @type {unknown[]} */
      const given = [];
      for (let at = 2; at < args.length; at++) given[at - 2] = args[at];
      /** @type {(time?: number) => void} */
      const run = (time) => {
        if (repeats) entry.due = now() + delay;
        else delete waiting[pool + id];
        apply(callback, window, pool === "f" ? [time ?? entry.due] : given);
      };
      // The browser's own timer stays as it is, so that nothing is lost when pacing ends.
      args[0] = (/** @type {number} */ time) => (repeats && isPaced() ? tick() : run(time));
      const id = apply(native, window, args);
      const entry = {
        due: pool === "f" ? ceil((now() + 1) / FRAME_MS) * FRAME_MS : now() + delay,
        run,
        cancel: repeats ? undefined : () => apply(cancelNatively, window, [id]),
      };
      waiting[pool + id] = entry;
      tick();
      return id;
    });
    wrap(cancel, (native, self, args) => {
      const isOwn = !self || self === window || self === scope;
      args[0] |= 0;
      if (isOwn) delete waiting[pool + args[0]];
      return apply(native, isOwn ? window : self, args);
    });
  }
  return tick;
}
