// Empties the frames that other extensions put into this page, while an agent works in it.
(() => {
  if (Object.hasOwn(globalThis, "keepsFramesOut")) return;
  Object.assign(globalThis, { keepsFramesOut: true });

  /** @type {(node: Node) => void} */
  function sweep(node) {
    if (!(node instanceof Element || node instanceof ShadowRoot)) return;
    for (const element of [node, ...node.querySelectorAll("*")]) {
      if (element instanceof HTMLIFrameElement && element.src.startsWith("chrome-extension:"))
        element.src = "about:blank";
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
    observer.disconnect();
    Reflect.deleteProperty(globalThis, "keepsFramesOut");
  });
})();
