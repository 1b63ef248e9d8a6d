// The playground's notes and text analysis, as the reader sees and uses them.
import { analyses, analyze } from "./analysis.js";
import { currentLanguage, element, one, word } from "./page.js";
import { deleteNote, listNotes, notes, putNote, Refusal } from "./storage.js";

/** @param {string} selector @param {(fields: Record<string, string>) => unknown} take */
function onSubmit(selector, take) {
  const form = /** @type {HTMLFormElement} */ (one(selector));
  form.onsubmit = (event) => {
    event.preventDefault();
    take(/** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form))));
  };
}

/** @param {AbortSignal} signal */
function mountNotes(signal) {
  const [list, problem] = [one("#notes"), one("#storage-problem")];
  const complain = (/** @type {unknown} */ error) =>
    (problem.textContent = word(`storage.${error instanceof Refusal ? error.reason : "failed"}`));
  const row = (/** @type {{ key: string, value: string }} */ { key, value }) => {
    const onclick = () => deleteNote(key).catch(complain);
    const remove = element("button", { className: "chip", onclick }, word("storage.delete"));
    return element("li", {}, element("code", {}, key), element("bdi", {}, value), remove);
  };
  const draw = () => listNotes().then((all) => list.replaceChildren(...all.map(row)), complain);
  notes.addEventListener("change", draw, { signal });
  draw();
  onSubmit("#storage", ({ key, value }) => putNote(key, value).then(() => problem.replaceChildren(), complain));
}

/** @param {AbortSignal} signal */
function mountAnalysis(signal) {
  const [bar, counts] = [/** @type {HTMLProgressElement} */ (one("progress")), one("#counts")];
  /** @type {(type: string, take: (detail: any) => void) => void} */
  const on = (type, take) =>
    analyses.addEventListener(type, (event) => take(/** @type {CustomEvent} */ (event).detail), { signal });
  on("progress", (share) => (bar.value = share));
  on("end", (found) => {
    const count = (/** @type {string} */ name) =>
      `${word(`analysis.${name}`)}: ${found[name].toLocaleString(currentLanguage())}`;
    bar.value = found ? 1 : 0;
    counts.textContent = found ? ["words", "distinct", "sentences"].map(count).join(" · ") : word("outcome.cancelled");
  });
  let running = new AbortController();
  one("#cancel").onclick = () => running.abort();
  onSubmit("#analysis", ({ text }) => {
    running.abort();
    running = new AbortController();
    // The event `end` shows that it did not finish.
    analyze(text, AbortSignal.any([signal, running.signal])).catch(() => {});
  });
}

/** @param {AbortSignal} signal */
export function mountPlayground(signal) {
  mountNotes(signal);
  mountAnalysis(signal);
}
