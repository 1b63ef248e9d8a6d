// The only code that runs in the page's own world. It reports what only that world can see: the work that scripts
// start, the elements that listen for input, and closed shadow roots. It decides nothing. Pages may replace any
// built-in, so it uses only syntax and the functions that it takes here, before any of their scripts has run.
import { supplyModelContext } from "./model-context.js";

(() => {
  const { apply, construct, defineProperty, getOwnPropertyDescriptor } = Reflect;
  // biome-ignore lint/suspicious/noShadowRestrictedNames: these are the originals, kept from being replaced
  const { CustomEvent, Element, Event, Proxy, WeakRef } = window;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const { appendChild, removeChild } = Node.prototype;
  const { deref } = WeakRef.prototype;
  const { get: idOf, set: setId } = WeakMap.prototype;
  const { then } = Promise.prototype;

  /** @type {EventTarget | null} A detached node that only the two worlds hold. */
  let channel = null;
  /** @param {Event} offer */
  const takeChannel = (offer) => {
    channel = /** @type {FocusEvent} */ (offer).relatedTarget;
  };
  window.addEventListener("tabwire-channel", takeChannel);
  window.dispatchEvent(new Event("tabwire-hello"));
  window.removeEventListener("tabwire-channel", takeChannel);
  if (!channel) return;

  /** @type {(target: unknown, type: string, listener: (event: Event) => void) => void} */
  const on = (target, type, listener) => apply(addEventListener, target, [type, listener]);
  /** @type {(target: unknown, type: string, detail?: string) => void} */
  const send = (target, type, detail) => {
    const init = { __proto__: null, detail, composed: true };
    apply(dispatchEvent, target, [new CustomEvent(type, init)]);
  };

  /** @type {(owner: any, name: string, call: (native: Function, self: any, args: any[]) => unknown) => void} */
  const wrap = (owner, name, call) => {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], /** @type {object} */ ({ __proto__: null, apply: call }));
  };

  supplyModelContext(
    (type, detail) => send(channel, type, detail),
    (type, listener) => on(channel, type, listener),
  );

  let isFollowing = true;
  on(channel, "follow", () => (isFollowing = true));
  on(channel, "rest", () => (isFollowing = false));
  /** @param {string} message */
  const report = (message) => isFollowing && send(channel, "work", message);

  for (const [start, cancel, kind, pool] of [
    ["setTimeout", "clearTimeout", "timer", "t"],
    ["setInterval", "clearInterval", "interval", "t"],
    ["requestAnimationFrame", "cancelAnimationFrame", "frame", "f"],
    ["requestIdleCallback", "cancelIdleCallback", "frame", "i"],
  ]) {
    wrap(window, start, (native, self, args) => {
      const callback = args[0];
      if (typeof callback !== "function") return apply(native, self, args);
      /** @type {(this: unknown, ...given: unknown[]) => unknown} */
      args[0] = function (...given) {
        report(`run ${pool}${id}`);
        return apply(callback, this, given);
      };
      const id = apply(native, self, args);
      report(`start ${pool}${id} ${kind} ${typeof args[1] === "object" ? 0 : args[1]}`);
      return id;
    });
    wrap(window, cancel, (native, self, args) => {
      if (typeof args[0] === "number") report(`cancel ${pool}${args[0]}`);
      return apply(native, self, args);
    });
  }

  // The print dialog would hold the page until a person closes it.
  wrap(window, "print", (native, self, args) => (isFollowing ? send(channel, "print") : apply(native, self, args)));

  let lastId = 0;
  /** @type {[unknown, string, string[]][]} */
  const promisers = [
    [window, "request", ["fetch"]],
    [Response.prototype, "read", ["arrayBuffer", "blob", "bytes", "formData", "json", "text"]],
    [ReadableStreamDefaultReader.prototype, "read", ["read"]],
    [Blob.prototype, "read", ["arrayBuffer", "text"]],
    [window.Clipboard?.prototype, "reply", ["write", "writeText"]],
  ];
  for (const [owner, kind, names] of promisers) {
    for (const name of names) {
      wrap(owner, name, (native, self, args) => {
        const promise = apply(native, self, args);
        const id = ++lastId;
        report(`start ${id} ${kind}`);
        /** @param {unknown} value */
        const fulfilled = (value) => {
          report(`run ${id}`);
          return value;
        };
        /** @param {unknown} reason */
        const rejected = (reason) => {
          report(`run ${id}`);
          throw reason;
        };
        return apply(then, promise, [fulfilled, rejected]);
      });
    }
  }

  const ids = new WeakMap();
  /** @type {[string, string, string, string[]][]} The class, its work, the event that ends it and what starts it. */
  const messengers = [
    ["XMLHttpRequest", "request", "readystatechange", ["send"]],
    ["WebSocket", "reply", "message", ["send"]],
    ["Worker", "reply", "message", ["postMessage"]],
    ["EventSource", "reply", "message", []],
    ["FileReader", "reply", "load", ["readAsArrayBuffer", "readAsDataURL", "readAsText"]],
  ];
  for (const [className, kind, ending, starters] of messengers) {
    const Native = /** @type {any} */ (window)[className];
    if (!Native) continue;
    /** @type {ProxyHandler<any>["construct"]} */
    const create = (target, args, subclass) => {
      const messenger = construct(target, args, subclass);
      const id = ++lastId;
      apply(setId, ids, [messenger, id]);
      // Being the first listener, this speaks before the page's own handlers run.
      on(messenger, ending, () => (kind !== "request" || messenger.readyState === 4) && report(`run ${id}`));
      if (className === "WebSocket") {
        report(`start ${id} reply`);
        on(messenger, "open", () => report(`run ${id}`));
      }
      return messenger;
    };
    Native.prototype.constructor = new Proxy(Native, /** @type {object} */ ({ __proto__: null, construct: create }));
    /** @type {any} */ (window)[className] = Native.prototype.constructor;
    for (const name of starters) {
      wrap(Native.prototype, name, (native, self, args) => {
        const id = apply(idOf, ids, [self]);
        report(`start ${id} ${kind}`);
        try {
          return apply(native, self, args);
        } catch (error) {
          report(`cancel ${id}`);
          throw error;
        }
      });
    }
  }

  for (const owner of [MessagePort.prototype, window.Scheduler?.prototype]) {
    wrap(owner, owner === MessagePort.prototype ? "postMessage" : "postTask", (native, self, args) => {
      const result = apply(native, self, args);
      report("post");
      return result;
    });
  }

  wrap(Element.prototype, "attachShadow", (native, self, args) => {
    const root = apply(native, self, args);
    // No node can be passed out of a closed root, but the channel can pay a visit.
    if (root.mode === "closed") {
      apply(appendChild, root, [channel]);
      send(channel, "root");
      apply(removeChild, root, [channel]);
    } else {
      send(channel, "shadow");
    }
    return root;
  });

  /** @type {Record<string, string>} */
  const senses = Object.create(null);
  for (const [sense, types] of Object.entries({
    press: "click dblclick contextmenu mousedown mouseup pointerdown pointerup",
    hover: "mouseenter mouseover pointerenter pointerover",
    drop: "drop",
    keys: "keydown keypress keyup",
    motion: "animationend transitionend",
  })) {
    for (const type of types.split(" ")) senses[type] = sense;
  }

  /** @typedef {{ element: WeakRef<Element>, sense: string, next: Listening | null }} Listening */
  /** @type {Listening | null} Not yet told, since an event on a detached element reaches nobody. */
  let untold = null;
  /** @type {(target: unknown, type: unknown) => void} */
  const noteListener = (target, type) => {
    const sense = typeof type === "string" && senses[type];
    if (sense && target instanceof Element) untold = { element: new WeakRef(target), sense, next: untold };
  };
  on(channel, "listeners", () => {
    let entry = untold;
    untold = null;
    for (; entry; entry = entry.next) {
      const element = apply(deref, entry.element, []);
      if (element?.isConnected) send(element, "tabwire-listens", entry.sense);
      else if (element) untold = { element: entry.element, sense: entry.sense, next: untold };
    }
  });
  wrap(EventTarget.prototype, "addEventListener", (native, self, args) => {
    noteListener(self, args[0]);
    return apply(native, self, args);
  });
  for (const type in senses) {
    for (const { prototype } of [HTMLElement, SVGElement]) {
      const property = getOwnPropertyDescriptor(prototype, `on${type}`);
      if (!property) continue;
      wrap(property, "set", (native, self, args) => {
        if (args[0]) noteListener(self, type);
        return apply(native, self, args);
      });
      defineProperty(prototype, `on${type}`, property);
    }
  }
})();
