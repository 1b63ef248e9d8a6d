// Tools that show what a page can do for an agent.
import library from "../../crates/sites/web/package.json" with { type: "json" };
import { analyze } from "./analysis.js";
import { parseMoves } from "./cube.js";
import { CUBE_ACTIONS, play } from "./cube-view.js";
import { addressOf, currentLanguage, currentPage } from "./page.js";
import { go } from "./router.js";
import { deleteNote, getNote, listNotes, putNote } from "./storage.js";

/** @import { Tabwire } from "../../crates/sites/web/tabwire.js" */

/** @param {{ action: string, key?: string, value?: string }} args */
async function useStorage({ action, key, value }) {
  if (action === "list") return { keys: (await listNotes()).map((note) => note.key) };
  if (key === undefined) throw new Error("Give a key.");
  if (action === "get") return { key, value: (await getNote(key)) ?? null };
  if (action === "delete") return { key, deleted: await deleteNote(key) };
  if (value === undefined) throw new Error("Give a value.");
  await putNote(key, value);
  return { key, stored: true };
}

/** @param {Tabwire} app */
export function offerPlayground(app) {
  app.tool({
    name: "site",
    description:
      "Tell the route, runtime and status of the tabwire site that the reader has open. go first shows them a page or section, such as playground.",
    inputSchema: { type: "object", properties: { go: { type: "string", pattern: "^[a-z-]+(#[\\w-]+)?$" } } },
    async handler({ go: id }) {
      if (id) await go(addressOf(id));
      const { state, registrations, calls } = app.snapshot();
      return {
        route: {
          page: currentPage(),
          anchor: location.hash.slice(1),
          language: currentLanguage(),
          title: document.title,
        },
        runtime: {
          ...{ secure: isSecureContext, visible: !document.hidden, viewport: [innerWidth, innerHeight] },
          apis: ["indexedDB", "Worker", "WebAssembly"].filter((name) => name in window),
        },
        status: { state, version: library.version, registrations: registrations.length, recentCalls: calls.length },
      };
    },
  });
  app.tool({
    name: "storage",
    description: "Keep up to 64 notes of 32 KiB in the reader's browser, in IndexedDB. No secrets.",
    inputSchema: {
      type: "object",
      properties: {
        action: { type: "string", enum: ["get", "put", "delete", "list"] },
        key: { type: "string", minLength: 1, maxLength: 100 },
        value: { type: "string" },
      },
      required: ["action"],
    },
    handler: useStorage,
  });
  app.tool({
    name: "analyze_text",
    description: "Count a text's words and sentences in a Worker of the reader's browser. It can be cancelled.",
    inputSchema: { type: "object", properties: { text: { type: "string", maxLength: 500_000 } }, required: ["text"] },
    annotations: { readOnlyHint: true },
    handler: ({ text }, { signal, progress }) => analyze(text, signal, (share) => progress(share, 1)),
  });
  app.tool({
    name: "cube",
    description:
      "Play the Rubik's cube on the site's playground while the reader watches. autoplay takes back every move. Gives each face's colours row by row.",
    inputSchema: {
      type: "object",
      properties: {
        action: { type: "string", enum: CUBE_ACTIONS },
        moves: { type: "string", description: "For move, such as R U R' U2" },
        length: { type: "integer", minimum: 1, maximum: 100, description: "For scramble; 20 by default" },
      },
      required: ["action"],
    },
    handler: ({ action, moves = "", length }, { signal }) =>
      play(action, { moves: action === "move" ? parseMoves(moves) : [], length }, signal),
  });
}
