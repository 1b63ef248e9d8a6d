/**
 * Firefox tells of a dialog only once that is drawn, and runs other scripts until it has closed. This tells for how
 * long the page is held. It runs in the page's world, before any of its scripts.
 * @param {(isHeld: boolean) => void} tell
 */
// biome-ignore lint/correctness/noUnusedVariables: the browser calls it
function announceDialogs(tell) {
  const { apply } = Reflect;
  /** @type {ProxyHandler<any>["apply"]} */
  const announce = (native, self, given) => {
    tell(true);
    try {
      return apply(native, self, given);
    } finally {
      tell(false);
    }
  };
  for (const name of /** @type {const} */ (["alert", "confirm", "prompt"]))
    window[name] = new Proxy(
      /** @type {any} */ (window[name]),
      /** @type {object} */ ({ __proto__: null, apply: announce }),
    );
}
