// The overlay: a halo, the agent's name and cursor, and Stop. It lives in a closed root, out of the page's reach.
(() => {
  if (Object.hasOwn(globalThis, "hasOverlay")) return;
  Object.assign(globalThis, { hasOverlay: true });

  /** @type {Record<string, string>} The colours of tab groups. */
  const COLORS = {
    blue: "#1a73e8",
    cyan: "#007b83",
    green: "#188038",
    grey: "#5f6368",
    orange: "#c2570a",
    pink: "#d01884",
    purple: "#a142f4",
    red: "#d93025",
    yellow: "#a66a00",
  };
  const STYLE = `
    :host { all: initial !important; display: contents !important }
    .layer { position: fixed; inset: 0; width: auto; height: auto; margin: 0; padding: 0; border: 0; overflow: hidden;
      background: none; pointer-events: none; color-scheme: light dark; font: 13px/1.35 system-ui, sans-serif;
      box-shadow: inset 0 0 0 2px var(--agent), inset 0 0 22px color-mix(in srgb, var(--agent) 35%, transparent) }
    .bar { position: absolute; left: 50%; bottom: 18px; translate: -50%; display: flex; align-items: center; gap: 10px;
      box-sizing: border-box; width: max-content; max-width: min(620px, 92vw); padding: 7px 7px 7px 14px;
      border-radius: 22px; pointer-events: auto; user-select: none; color: light-dark(#1b1e24, #eceef2);
      background: light-dark(#fff, #24272e); box-shadow: 0 0 0 1px light-dark(#0002, #fff3), 0 6px 24px #0004 }
    :host([aside]) .bar { bottom: auto; top: 18px }
    .dot { flex: none; width: 9px; height: 9px; border-radius: 50%; background: var(--agent) }
    .words { min-width: 0; max-height: 8em; overflow: hidden; overflow-wrap: anywhere }
    b { font-weight: 600; unicode-bidi: isolate }
    .button { flex: none; padding: 6px 14px; border-radius: 15px; color: #fff; background: #c62f2f; font-weight: 600;
      cursor: pointer }
    .button:hover { filter: brightness(1.12) }
    .done { background: #2f5fe0 }
    .cursor { position: absolute; left: 0; top: 0; transition: translate .18s ease-out; filter: drop-shadow(0 1px 2px #0007) }
    .arrow { width: 17px; height: 20px; background: var(--agent); clip-path: polygon(0 0, 100% 58%, 52% 66%, 22% 100%) }
    .tag { margin-left: 14px; padding: 2px 7px; max-width: 160px; border-radius: 8px; color: #fff; font-size: 11px;
      background: var(--agent); overflow: hidden; white-space: nowrap; text-overflow: ellipsis }
    .ring { position: absolute; left: -16px; top: -16px; width: 28px; height: 28px; border: 2px solid var(--agent);
      border-radius: 50%; opacity: 0 }
    [hidden] { display: none }
    @media (prefers-reduced-motion) { .cursor { transition: none } }
    @media print { .layer { display: none } }`;
  const TYPING_MS = 700;
  const PLACE_EVERY_MS = 250;

  /** @type {(className: string, ...children: (Node | string)[]) => HTMLElement} */
  function part(className, ...children) {
    const element = Object.assign(document.createElement("div"), { className });
    element.append(...children);
    return element;
  }

  /** @type {(action: string, label: string) => HTMLElement} It takes no focus, so no key can press it. */
  function button(action, label) {
    const element = Object.assign(part(`button ${action}`, label), { role: "button" });
    element.onclick = (event) => event.isTrusted && chrome.runtime.sendMessage({ action });
    return element;
  }

  const [name, doing] = [document.createElement("b"), new Text()];
  const [tag, ring, done] = [part("tag"), part("ring"), button("done", "Done")];
  const cursor = part("cursor", ring, part("arrow"), tag);
  const bar = part("bar", part("dot"), part("words", name, doing), done, button("stop", "Stop"));
  const layer = Object.assign(part("layer", cursor, bar), { popover: "manual" });
  const host = document.createElement("tabwire-overlay");
  const root = host.attachShadow({ mode: "closed" });
  root.append(Object.assign(document.createElement("style"), { textContent: STYLE }), layer);
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"])
    bar.addEventListener(type, (event) => event.stopPropagation());

  let placing = 0;
  let typing = 0;

  /** Pages may remove it, and all outside a modal dialog is inert. */
  function place() {
    const parent = [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.documentElement;
    if (!parent || (host.parentNode === parent && layer.matches(":popover-open"))) return;
    parent.append(host);
    layer.showPopover();
  }

  /** @type {(point: { x?: number, y?: number }) => void} */
  function moveCursor({ x, y }) {
    if (x !== undefined) Object.assign(cursor, { hidden: false }).style.translate = `${x}px ${y}px`;
  }

  /** @type {(content: { name: string, color: string, request?: string, cursor?: object } | null) => void} */
  function show(content) {
    clearInterval(placing);
    if (!content) return host.remove();
    layer.style.setProperty("--agent", COLORS[content.color]);
    name.textContent = tag.textContent = content.name;
    doing.data = content.request ? ` asks: ${content.request}` : " is using this tab";
    done.hidden = !content.request;
    cursor.hidden = true;
    if (!content.request) moveCursor(content.cursor ?? {});
    place();
    placing = setInterval(place, PLACE_EVERY_MS);
  }

  /** @type {(input: { type: string, x?: number, y?: number }) => void} */
  function mark(input) {
    moveCursor(input);
    if (input.type === "mousePressed") {
      const isStill = matchMedia("(prefers-reduced-motion)").matches;
      ring.animate({ opacity: [1, 0], scale: isStill ? [1, 1] : [0.3, 1.3] }, 500);
    } else if (input.type.startsWith("key")) {
      doing.data = " is typing…";
      clearTimeout(typing);
      typing = setTimeout(() => {
        if (done.hidden) doing.data = " is using this tab";
      }, TYPING_MS);
    }
  }

  chrome.runtime.onMessage.addListener((message, _, answer) => {
    if ("overlay" in message) show(message.overlay);
    if ("mark" in message) mark(message.mark);
    answer();
  });
})();
