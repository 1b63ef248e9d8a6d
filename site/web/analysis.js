// Analysing a text off the main thread.
import { ROOT } from "./page.js";

/** @typedef {{ words: number, distinct: number, sentences: number, commonest: [string, number][] }} Counts */

/** Has the events `progress`, with the share that is done, and `end`, with the counts or with null. */
export const analyses = new EventTarget();

/** @param {string} text @param {AbortSignal} signal @param {(share: number) => void} [onProgress] */
export async function analyze(text, signal, onProgress) {
  signal.throwIfAborted();
  /** @type {(type: string, detail: unknown) => void} */
  const tell = (type, detail) => void analyses.dispatchEvent(new CustomEvent(type, { detail }));
  const worker = new Worker(new URL("analysis-worker.js", ROOT), { type: "module" });
  /** @type {Counts | null} */
  let counts = null;
  try {
    counts = await new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      worker.onerror = () => reject(new Error("The Worker failed. Try again."));
      worker.onmessage = ({ data }) => {
        if (typeof data !== "number") return resolve(data);
        onProgress?.(data);
        tell("progress", data);
      };
      worker.postMessage(text);
    });
    return counts;
  } finally {
    worker.terminate();
    tell("end", counts);
  }
}
