// The live view: a tab's pictures, and the user's mouse and keyboard on their way to it.

import { Refusal, socketTo } from "./daemon.js";
import { all, one, toast } from "./feedback.js";

const MODIFIERS = ["Control", "Alt", "Meta", "Shift"];
const NO_KEYS = /^(Control|Alt|AltGraph|Meta|Shift|CapsLock|NumLock|Dead|Process|Unidentified)$/;
const DRAG_PIXELS = 4;
const TWICE_MS = 600;
const LINE_PIXELS = 40;

/** @type {(event: MouseEvent | KeyboardEvent) => string[]} */
const modifiersOf = (event) => MODIFIERS.filter((name) => event.getModifierState(name));

class LiveView {
  density = 1;
  /** How many messages the daemon has yet to answer. Moves are dropped while it is behind. */
  unanswered = 0;
  isAsked = false;

  /** @param {HTMLElement} part */
  constructor(part) {
    this.part = part;
    this.image = one("img", part);
    this.keys = one("textarea", part);
    this.dialog = one(".page-dialog", part);
    this.socket = socketTo(`live/${part.dataset.tab}`);
    this.socket.onopen = () => this.followQuestion();
    this.socket.onmessage = ({ data }) => this.show(JSON.parse(data));
    this.socket.onclose = () => delete part.dataset.mode;
    part.onclick = (/** @type {any} */ { target }) => {
      const { control, go } = target.closest("button")?.dataset ?? {};
      if (control) this.tell({ control: control === "true" });
      if (go) this.pass("go", { steps: Number(go) });
    };
    this.dialog.onsubmit = (/** @type {any} */ { submitter }) =>
      this.pass("answer", { accept: submitter?.value !== "", text: one("input", this.dialog).value });
    this.followPointer();
    this.followKeys();
  }

  /** @param {object} message */
  tell(message) {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    this.unanswered++;
    this.socket.send(JSON.stringify(message));
  }

  /** @type {(kind: string, details: object) => void} */
  pass = (kind, details) => this.tell({ gesture: { kind, ...details } });

  /** A tab that its agent has handed over is the user's from the start, and until they have answered. */
  followQuestion() {
    const isAsked = "asked" in this.part.dataset;
    if (this.socket.readyState !== WebSocket.OPEN || isAsked === this.isAsked) return;
    this.isAsked = isAsked;
    // An agent that withdraws its question takes nothing from the user, so only the daemon knows whose the tab is now.
    this.tell(isAsked ? { control: true } : { visible: !document.hidden });
  }

  /** @param {any} message */
  show({ kind, error, control, jpeg, density, message, asks_text }) {
    if (kind === "done") {
      this.unanswered--;
      // The pointer may still be over a tab that has just gone back.
      if (error && error.code !== "forbidden") toast(new Refusal(error).message, "bad");
      if (control === (this.part.dataset.mode === "control")) return;
      const hadFocus = this.part.contains(document.activeElement);
      this.part.dataset.mode = control ? "control" : "watch";
      if (hadFocus) (control ? this.keys : one("[data-control=true]", this.part)).focus({ preventScroll: true });
      return;
    }
    one(".trouble", this.part).textContent = error ? new Refusal(error).message : "";
    this.dialog.hidden = kind !== "dialog";
    if (kind === "dialog") {
      one(".message", this.dialog).textContent = message;
      one("input", this.dialog).hidden = !asks_text;
    } else if (jpeg) {
      this.density = density;
      this.image.src = `data:image/jpeg;base64,${jpeg}`;
    }
  }

  /** @param {MouseEvent} event */
  placeOf({ clientX, clientY }) {
    const { left, top, width } = this.image.getBoundingClientRect();
    const scale = this.image.naturalWidth / width / this.density || 1;
    return { x: (clientX - left) * scale, y: (clientY - top) * scale };
  }

  followPointer() {
    /** @type {{ start: MouseEvent, isDrag: boolean } | undefined} */
    let press;
    /** @type {HTMLElement} */
    const keys = this.keys;
    keys.onpointerdown = (event) => {
      keys.setPointerCapture(event.pointerId);
      press = event.button ? undefined : { start: event, isDrag: false };
    };
    keys.onpointermove = (event) => {
      if (press && !press.isDrag) {
        if (Math.hypot(event.x - press.start.x, event.y - press.start.y) < DRAG_PIXELS) return;
        press.isDrag = true;
        this.pass("grab", this.placeOf(press.start));
      } else if (this.unanswered > 1) return;
      this.pass(press ? "drag" : "move", this.placeOf(event));
    };
    keys.onpointercancel = keys.onmouseup = (/** @type {MouseEvent} */ event) => {
      const [at, { button, detail }] = [this.placeOf(event), event];
      if (press?.isDrag) for (const kind of ["drag", "release"]) this.pass(kind, at);
      else if (detail) this.pass("click", { ...at, button, nth: Math.min(detail, 3), modifiers: modifiersOf(event) });
      press = undefined;
    };
    keys.oncontextmenu = (event) => event.preventDefault();
    const owed = { right: 0, down: 0 };
    keys.onwheel = (event) => {
      event.preventDefault();
      const unit = event.deltaMode ? LINE_PIXELS : 1;
      Object.assign(owed, { right: owed.right + event.deltaX * unit, down: owed.down + event.deltaY * unit });
      if (this.unanswered > 2) return;
      this.pass("wheel", { ...this.placeOf(event), ...owed });
      Object.assign(owed, { right: 0, down: 0 });
    };
  }

  /** Text goes through the field, so that pasting, dead keys and input methods work. Other keys go as they are. */
  followKeys() {
    let escaped = -TWICE_MS;
    /** @type {HTMLTextAreaElement} */
    const keys = this.keys;
    keys.onkeydown = (event) => {
      const { key, ctrlKey, metaKey, timeStamp } = event;
      const isShortcut = (ctrlKey || metaKey) && !event.getModifierState("AltGraph");
      const isText = [...key].length === 1 && (!isShortcut || key.toLowerCase() === "v");
      if (isText || event.isComposing || NO_KEYS.test(key)) return;
      event.preventDefault();
      if (key === "Escape" && timeStamp - escaped < TWICE_MS)
        return all(".live-bar button", this.part)
          .findLast((button) => button.offsetParent)
          .focus();
      if (key === "Escape") escaped = timeStamp;
      this.pass("press", { chord: [...modifiersOf(event), key].join("+") });
    };
    const flush = (/** @type {any} */ { isComposing }) => {
      if (isComposing || !keys.value) return;
      this.pass("text", { text: keys.value });
      keys.value = "";
    };
    for (const name of ["input", "compositionend"]) keys.addEventListener(name, flush);
  }
}

/** @type {LiveView | undefined} */
let view;

/** @type {(part: HTMLElement | null) => void} */
export function showLive(part) {
  if (view?.part !== part || view.socket.readyState === WebSocket.CLOSED) {
    view?.socket.close();
    view = part ? new LiveView(part) : undefined;
  }
  view?.followQuestion();
}

/** Returns once the tab has had all that the user typed. */
export async function awaitInput() {
  while (view?.socket.readyState === WebSocket.OPEN && view.unanswered > 0)
    await new Promise((resolve) => setTimeout(resolve, 20));
}

addEventListener("visibilitychange", () => view?.tell({ visible: !document.hidden }));
