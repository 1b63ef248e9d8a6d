/**
 * Firefox begins a native drag for sent input, but never carries it on. Until the button is released, this takes such
 * a drag over, and turns the pointer's events into those of the drag.
 * @param {(event: Event) => boolean} isSent
 */
// biome-ignore lint/correctness/noUnusedVariables: the browser calls it
function carryDrag(isSent = (event) => event.isTrusted) {
  const held = new AbortController();
  const dataTransfer = new DataTransfer();
  /** @type {EventTarget | undefined} */
  let source;
  /** @type {EventTarget | undefined} */
  let over;
  let isAccepted = false;

  /** @type {(type: string, listener: (event: MouseEvent) => void) => void} */
  const on = (type, listener) =>
    window.addEventListener(type, (event) => isSent(event) && listener(/** @type {MouseEvent} */ (event)), {
      capture: true,
      signal: held.signal,
    });
  /** @type {(target: EventTarget | undefined, type: string, at: MouseEvent) => boolean} True if it was cancelled. */
  const fire = (target, type, { clientX, clientY, screenX, screenY }) => {
    const init = { clientX, clientY, screenX, screenY, dataTransfer, bubbles: true, cancelable: true, composed: true };
    return target?.dispatchEvent(new DragEvent(type, init)) === false;
  };
  /** @type {(event: Event) => void} */
  const swallow = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  /** @type {(at: MouseEvent) => Element | undefined} */
  const under = ({ clientX, clientY }) => {
    let [outer, inner] = [/** @type {Element | undefined} */ (undefined), document.elementFromPoint(clientX, clientY)];
    while (inner && inner !== outer)
      [outer, inner] = [inner, inner.shadowRoot?.elementFromPoint(clientX, clientY) ?? null];
    return outer;
  };

  on("dragstart", (event) => {
    swallow(event);
    // The browser has put in what a link, a picture or a selection carries.
    const given = /** @type {DragEvent} */ (event).dataTransfer;
    for (const type of given?.types ?? [])
      if (type.startsWith("text/")) dataTransfer.setData(type, given?.getData(type) ?? "");
    const [first] = event.composedPath();
    const target = first instanceof Text ? (first.parentElement ?? first) : first;
    if (!fire(target, "dragstart", event)) source = target;
  });
  on("mousemove", (event) => {
    if (!source) return;
    swallow(event);
    fire(source, "drag", event);
    const target = under(event);
    if (target !== over) {
      fire(target, "dragenter", event);
      fire(over, "dragleave", event);
      over = target;
    }
    isAccepted = fire(over, "dragover", event);
  });
  for (const type of ["pointermove", "pointerup", "click"]) on(type, (event) => source && swallow(event));
  on("mouseup", (event) => {
    // The click that follows is part of the same task.
    setTimeout(() => held.abort());
    if (!source) return;
    swallow(event);
    fire(over, isAccepted ? "drop" : "dragleave", event);
    fire(source, "dragend", event);
  });
}
