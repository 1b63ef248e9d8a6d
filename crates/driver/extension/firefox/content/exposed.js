// The entry of what runs in the page's own world. It stands in for what a debugger would do there, decides nothing, and
// lets everything through while no agent is at work. Pages may replace any built-in, so it takes them first.

import { pace } from "./pace.js";

const LOGGED_CHARS = 2000;
const SHOWN_FIELDS = 5;

/** @type {(channel: EventTarget) => void} */
function standIn(channel) {
  const { apply, defineProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
  // biome-ignore lint/suspicious/noShadowRestrictedNames: these are the originals, kept from being replaced
  const { CustomEvent, Error, Event, FocusEvent, HTMLInputElement, Proxy, String } = window;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const { slice } = String.prototype;
  const isHidden = /** @type {() => boolean} */ (getOwnPropertyDescriptor(Document.prototype, "hidden")?.get);

  /** @type {(target: unknown, type: string, listener: (event: any) => void) => void} */
  const on = (target, type, listener) => apply(addEventListener, target, [type, listener]);
  /** @type {(type: string, detail?: unknown, target?: unknown) => boolean} True if the other world has dealt with it. */
  const send = (type, detail, target = channel) => {
    const init = { __proto__: null, detail, cancelable: true, composed: true };
    return !apply(dispatchEvent, target, [new CustomEvent(type, init)]);
  };
  /** @type {(owner: any, name: string, call: (native: Function, self: any, args: any[]) => unknown) => void} */
  const wrap = (owner, name, call) => {
    /** @type {typeof call} */
    const whileAwake = (native, self, args) => (isAwake ? call(native, self, args) : apply(native, self, args));
    owner[name] = new Proxy(owner[name], /** @type {object} */ ({ __proto__: null, apply: whileAwake }));
  };

  let [isAwake, isHeld] = [true, false];
  const tick = pace(
    window,
    () => isAwake && !isHeld && apply(isHidden, document, []),
    (ms) => send("clock", ms),
  );
  on(channel, "tick", tick);
  on(channel, "awake", ({ detail }) => {
    if (isAwake === detail) return;
    isAwake = detail;
    if (apply(isHidden, document, []))
      apply(dispatchEvent, document, [new Event("visibilitychange", { bubbles: true })]);
    tick();
  });
  on(document, "visibilitychange", tick);

  // Pages put off their work while they think that nobody looks.
  wrap(Document.prototype, "hasFocus", (native, self, args) => self === document || apply(native, self, args));
  for (const [name, shown] of Object.entries({ hidden: false, visibilityState: "visible" })) {
    const property = /** @type {PropertyDescriptor} */ (getOwnPropertyDescriptor(Document.prototype, name));
    wrap(property, "get", (native, self, args) => (self === document ? shown : apply(native, self, args)));
    defineProperty(Document.prototype, name, property);
  }

  /** @type {unknown} */
  let answer;
  on(channel, "answer", ({ detail }) => (answer = detail));
  for (const type of ["alert", "confirm", "prompt"]) {
    wrap(window, type, (native, self, args) => {
      send("suggestion", String(args[1] ?? ""));
      isHeld = true;
      const isAnswered = send(type, String(args[0] ?? ""));
      isHeld = false;
      tick();
      return isAnswered ? (type === "alert" ? undefined : answer) : apply(native, self, args);
    });
  }
  wrap(window, "open", (native, self, args) => {
    if (send("opening", `${args[1] ?? ""}\0${args[2] ?? ""}\0${args[0] ?? ""}`)) return null;
    const opened = apply(native, self, args);
    if (!opened) send("blocked", String(args[0] ?? ""));
    return opened;
  });

  // A page behind another gets no focus events.
  for (const [{ prototype }, names] of /** @type {[Function, string[]][]} */ ([
    [HTMLElement, ["focus", "blur"]],
    [SVGElement, ["focus", "blur"]],
    [HTMLDialogElement, ["show", "showModal", "close"]],
    [HTMLInputElement, ["select"]],
    [HTMLTextAreaElement, ["select"]],
  ])) {
    for (const name of names) {
      wrap(prototype, name, (native, self, args) => {
        apply(native, self, args);
        send("focus");
      });
    }
  }

  /** @type {(input: unknown) => boolean} */
  const asksForFiles = (input) =>
    input instanceof HTMLInputElement &&
    input.type === "file" &&
    !apply(dispatchEvent, channel, [new FocusEvent("chooser", { relatedTarget: input, cancelable: true })]);
  wrap(HTMLInputElement.prototype, "showPicker", (native, self, args) => {
    if (!asksForFiles(self)) apply(native, self, args);
  });
  // A click in the document is seen from the other world.
  wrap(HTMLElement.prototype, "click", (native, self, args) => {
    if (self?.isConnected || !asksForFiles(self)) apply(native, self, args);
  });

  // The browser knows no simulated pointer.
  for (const name of ["setPointerCapture", "releasePointerCapture", "hasPointerCapture"]) {
    wrap(Element.prototype, name, (native, self, args) => {
      if (!send("tabwire-capture", name, self)) return apply(native, self, args);
      return name === "hasPointerCapture" || undefined;
    });
  }

  /** @type {(value: any, isInner?: boolean) => string} Runs none of the page's getters. */
  const described = (value, isInner) => {
    if (typeof value === "function") return "function";
    if (typeof value !== "object" || !value) return String(value);
    if (value instanceof Error) return `${value.name}: ${value.message}`;
    if (isInner) return "{…}";
    const keys = ownKeys(value);
    let fields = "";
    for (let at = 0; at < keys.length && at < SHOWN_FIELDS; at++)
      fields += `${at ? ", " : ""}${String(keys[at])}: ${described(getOwnPropertyDescriptor(value, keys[at])?.value, true)}`;
    return `{${fields}}`;
  };
  /** @type {(type: string, values: unknown[]) => void} */
  const tell = (type, values) => {
    try {
      let text = "";
      for (let at = 0; at < values.length; at++) text += `${at ? " " : ""}${described(values[at])}`;
      if (isAwake) send(type, apply(slice, text, [0, LOGGED_CHARS]));
    } catch {
      // What cannot be described must not break the page's own call.
    }
  };
  for (const level of ["debug", "error", "info", "log", "warn"]) {
    wrap(console, level, (native, self, args) => {
      tell(level, args);
      return apply(native, self, args);
    });
  }
  on(window, "error", (event) => event.isTrusted && tell("threw", [event.error ?? event.message]));
  on(window, "unhandledrejection", (event) => event.isTrusted && tell("threw", [event.reason]));
}

/** @type {(startHook: () => void) => void} Starts once the other world has, which may be before or after this one. */
export function expose(startHook) {
  /** @type {(offer: Event) => void} */
  const take = (offer) => {
    window.removeEventListener("tabwire-offer", take);
    const channel = /** @type {FocusEvent} */ (offer).relatedTarget;
    if (!channel || offer.defaultPrevented) return;
    offer.preventDefault();
    standIn(channel);
    startHook();
  };
  window.addEventListener("tabwire-offer", take);
  window.dispatchEvent(new Event("tabwire-ready"));
}
