// Removes the frames that other extensions put into this page, while an agent works in it.
(() => {
  const world = /** @type {{ lastFocus?: Element | null }} */ (globalThis);
  const isRunning = "lastFocus" in world;
  world.lastFocus = document.activeElement;
  if (isRunning) return;

  /** @type {(event: Event) => void} A debugger that comes back gives the focus anew, which would bring another frame. */
  const hush = (event) => void (event.target === world.lastFocus && event.stopImmediatePropagation());
  const FOCUS_EVENTS = ["focus", "focusin"];
  for (const type of FOCUS_EVENTS) addEventListener(type, hush, true);

  // The browser's own viewer is such a frame.
  const isPdf = document.contentType === "application/pdf";

  /** @type {(node: Node) => void} */
  function sweep(node) {
    if (!(node instanceof Element || node instanceof ShadowRoot)) return;
    for (const element of [node, ...node.querySelectorAll("*")]) {
      if (element instanceof HTMLIFrameElement && (isPdf || element.src.startsWith("chrome-extension:")))
        element.remove();
      const root = element instanceof HTMLElement && chrome.dom.openOrClosedShadowRoot(element);
      if (root) watch(root);
    }
  }

  const observer = new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) (type === "attributes" ? [target] : addedNodes).forEach(sweep);
  });

  /** @type {(root: Element | ShadowRoot) => void} */
  function watch(root) {
    observer.observe(root, { subtree: true, childList: true, attributeFilter: ["src"] });
    sweep(root);
  }

  observer.observe(document, { subtree: true, childList: true, attributeFilter: ["src"] });
  sweep(document.documentElement);
  chrome.runtime.onMessage.addListener(({ frames }) => {
    if (frames !== "leave") return;
    if (isPdf) location.reload();
    observer.disconnect();
    for (const type of FOCUS_EVENTS) removeEventListener(type, hush, true);
    delete world.lastFocus;
  });
})();
