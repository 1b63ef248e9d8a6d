// Telling the user, and asking them.

const TOAST_MS = { good: 3500, bad: 9000 };

/** @type {(selector: string, within?: ParentNode) => any} */
export const one = (selector, within = document) => within.querySelector(selector);

/** @type {(selector: string, within?: ParentNode) => any[]} */
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** @type {(text: string, look?: "good" | "bad") => void} */
export function toast(text, look = "good") {
  const note = Object.assign(document.createElement("p"), { className: look, textContent: text });
  one("#toasts").replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MS[look]);
}

/** @type {(title: string, text: string, yes?: string) => Promise<boolean>} Without `yes`, it only shows the text. */
export function ask(title, text, yes = "") {
  const dialog = one("#question");
  one("#question-title").textContent = title;
  one("#question-text").textContent = text;
  Object.assign(one("#question-yes"), { textContent: yes, hidden: !yes });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}

/** @type {(text: string, notice: string) => Promise<unknown>} */
export const copy = (text, notice) =>
  navigator.clipboard.writeText(text).then(
    () => toast(notice),
    () => ask("The browser would not copy this", text),
  );
