// The manual as tools, resources and prompts.
import * as answers from "./answers.js";
import { corpus } from "./corpus.js";
import { currentPage } from "./page.js";

/** @import { Tabwire } from "../../crates/sites/web/tabwire.js" */
/** @import { Corpus } from "./corpus.js" */

const READS = { readOnlyHint: true };
const MARKDOWN = "text/markdown";
const TEXT = { type: "string", maxLength: 2000 };
/** What stands for the pages that are not in the manual. */
const STAND_INS = new Map(Object.entries({ index: "start", connect: "site", playground: "site" }));

/** @type {[name: string, parameter: string, answer: (corpus: Corpus, given: string) => string, description: string][]} */
const LOOK_UPS = [
  ["section", "id", answers.section, "Read one section of tabwire's manual by its id, such as safety#files."],
  ["api", "name", answers.api, "Look up one of tabwire's tools, commands or settings by name."],
  ["type", "name", answers.type, "Look up a type of tabwire's web library, such as Options or Context."],
  ["examples", "topic", answers.examples, "Find code examples in tabwire's manual."],
  ["how_to", "task", answers.howTo, "Get the recipe for a task with tabwire."],
  ["troubleshoot", "problem", answers.troubleshoot, "Get the remedy for a symptom or an error of tabwire."],
  ["owner", "job", answers.owner, "Find the crate of tabwire's source that does a job."],
  ["feature_status", "feature", answers.featureStatus, "Tell where a feature of tabwire works, and what is untested."],
  ["related", "id", answers.related, "List the sections of tabwire's manual that are linked with one."],
];

/** @type {[name: string, parameter: string, order: string, reading: (corpus: Corpus, given: string) => string][]} */
const PROMPTS = [
  [
    "start",
    "client",
    "Walk me through setting tabwire up with this client",
    (all) => `${answers.page(all, "start")}\n\n${answers.page(all, "clients")}`,
  ],
  ["implement", "goal", "Do this with tabwire", answers.howTo],
  [
    "diagnose",
    "problem",
    "Find the cause of this problem with tabwire, starting with `tabwire doctor`",
    answers.troubleshoot,
  ],
  ["review", "setup", "Review this use of tabwire against its threat model", (all) => answers.page(all, "safety")],
];

/** @param {Tabwire} app */
export function offerTools(app) {
  app.tool({
    name: "search",
    description: "Search tabwire's manual with a question or keywords. Gives the best sections with their ids.",
    inputSchema: {
      type: "object",
      properties: { query: TEXT, limit: { type: "integer", minimum: 1, maximum: 20 } },
      required: ["query"],
    },
    annotations: READS,
    handler: async ({ query, limit }) => answers.search(await corpus(), query, limit),
  });
  app.tool({
    name: "page",
    description: "Read a page of tabwire's manual by its id. Without one, list the pages.",
    inputSchema: { type: "object", properties: { id: TEXT } },
    annotations: READS,
    handler: async ({ id }) => (id ? answers.page(await corpus(), id) : answers.index(await corpus())),
  });
  for (const [name, parameter, answer, description] of LOOK_UPS)
    app.tool({
      name,
      description,
      inputSchema: { type: "object", properties: { [parameter]: TEXT }, required: [parameter] },
      annotations: READS,
      handler: async (args) => answer(await corpus(), args[parameter]),
    });
}

/** Gives the handle of the resource `current`. @param {Tabwire} app */
export function offerResources(app) {
  /** @type {(name: string, description: string, answer: (corpus: Corpus) => string) => ReturnType<Tabwire["resource"]>} */
  const resource = (name, description, answer) =>
    app.resource({
      name,
      description,
      uri: `docs://${name}`,
      mimeType: MARKDOWN,
      handler: () => corpus().then(answer),
    });
  const pageIds = async () => [...new Set((await corpus()).entries.map(({ page }) => page))];
  app.resource({
    name: "pages",
    description: "A page of the manual",
    uriTemplate: "docs://pages/{id}",
    mimeType: MARKDOWN,
    complete: { id: async (typed) => (await pageIds()).filter((id) => id.startsWith(typed)) },
    handler: async ({ id }) => ((await pageIds()).includes(id) ? answers.page(await corpus(), id) : null),
  });
  resource("index", "The manual's pages", answers.index);
  resource("status", "What each browser can do, and what is untested", answers.status);
  return resource("current", "The page that the reader has open", (all) => {
    const id = currentPage();
    return `The reader is on the page "${id}".\n\n${answers.page(all, STAND_INS.get(id) ?? id)}`;
  });
}

/** @param {Tabwire} app */
export function offerPrompts(app) {
  for (const [name, parameter, order, reading] of PROMPTS)
    app.prompt({
      name,
      description: order,
      arguments: [{ name: parameter, required: true }],
      handler: async ({ [parameter]: given }) =>
        `${order}: ${given}\n\nGo by the manual below, search it for more, and cite its ids.\n\n${reading(await corpus(), given)}`,
    });
}
