// What the docs tools answer, all from the corpus. Each section is cited by its id.

/** @import { Corpus, Entry } from "./corpus.js" */
/** @import { Hit } from "./search.js" */

const PASSAGE_CHARS = 400;
const UNTESTED = /\b(never (been )?(run|tried)|only type-checked|not been published|not offered)\b/;

/** @param {Entry} entry */
const cited = ({ id, markdown }) => `[${id}]\n${markdown}`;
/** @param {Entry} entry */
const named = ({ id, title }) => `[${id}] ${title}`;
/** @param {Hit} hit */
const briefly = ({ entry, passage }) =>
  `${named(entry)}\n${passage.slice(0, PASSAGE_CHARS)}${passage.length > PASSAGE_CHARS ? "…" : ""}`;

/** @param {string[]} parts */
const joined = (parts) =>
  parts.join("\n\n") || "The manual has nothing on that. Try other words, or list its pages with the page tool.";

/** Also takes a link of the manual, such as `safety.md#files`. @param {Corpus} corpus @param {string} given */
function entryOf({ entries, search }, given) {
  const id = given
    .trim()
    .toLowerCase()
    .replace(/\.(md|html)(?=#|$)/, "");
  const entry = entries.find((entry) => entry.id === id);
  if (entry) return entry;
  const near = search(given).slice(0, 3);
  throw new Error(`No section has that id. The nearest are: ${near.map((hit) => hit.entry.id).join(", ") || "none"}.`);
}

/** @param {Entry} entry */
const linksOf = ({ markdown }) =>
  [...markdown.matchAll(/\]\(([\w-]+)\.md(#[^)]+)?\)/g)].map(([, page, anchor = ""]) => page + anchor);

/** The table rows that pass, under their heading. @param {Entry} entry @param {(row: string) => boolean} fits */
function rowsOf({ id, markdown }, fits) {
  const [head, rule, ...rows] = markdown.split("\n").filter((line) => line.startsWith("|"));
  return rows.some(fits) ? [[`[${id}]`, head, rule, ...rows.filter(fits)].join("\n")] : [];
}

/** @param {Entry} entry @param {string} name */
const rowsNaming = (entry, name) => rowsOf(entry, (row) => row.split(" | ")[0].includes(`\`${name}\``));

/** @param {Entry} entry */
const caveatsOf = ({ id, passages }) =>
  passages
    .flatMap((passage) => passage.split(/(?<=\.) /))
    .filter((sentence) => UNTESTED.test(sentence))
    .map((sentence) => `[${id}] ${sentence}`);

/** @param {Corpus} corpus @param {string} query @param {string[]} pages */
const searchIn = ({ search }, query, pages) => search(query).filter(({ entry }) => pages.includes(entry.page));

/** @param {Corpus} corpus @param {string} query */
export const search = (corpus, query, limit = 5) => joined(corpus.search(query).slice(0, limit).map(briefly));

/** @param {Corpus} corpus */
export const index = ({ entries }) =>
  entries
    .filter(({ id, page }) => id === page)
    .map(named)
    .join("\n");

/** @param {Corpus} corpus @param {string} id */
export function page(corpus, id) {
  const { page } = entryOf(corpus, id);
  return joined(corpus.entries.filter((entry) => entry.page === page).map(cited));
}

/** @param {Corpus} corpus @param {string} id */
export const section = (corpus, id) => cited(entryOf(corpus, id));

/** @param {Corpus} corpus @param {string} given */
export function api(corpus, given) {
  const name = given.trim();
  const reference = corpus.entries.filter(({ page }) => page === "tools" || page === "commands");
  const titles = [name, `browser_${name}`, `tabwire ${name}`, `[${name}]`];
  const exact = [
    ...reference.filter(({ title }) => titles.includes(title)).map(cited),
    ...reference
      .filter(({ page }) => page === "commands")
      .flatMap((entry) => rowsNaming(entry, name.replace(/.*\./, ""))),
  ];
  const near = () => searchIn(corpus, name, ["tools", "commands"]).slice(0, 3).map(briefly);
  return joined(exact.length ? exact : ["Nothing has that name.", ...near()]);
}

/** @param {Corpus} corpus @param {string} name */
export function type({ entries }, name) {
  const types = entries.filter(({ id }) => id.startsWith("library#"));
  const found = types.find(({ title }) => title.toLowerCase() === name.trim().toLowerCase());
  if (!found) throw new Error(`No type has that name. There are ${types.map(({ title }) => title).join(", ")}.`);
  return cited(found);
}

/** @param {Corpus} corpus @param {string} topic */
export function examples(corpus, topic) {
  const withCode = corpus.search(topic).flatMap(({ entry }) => {
    const blocks = entry.page === "library" ? null : entry.markdown.match(/^```.*?^```$/gms);
    return blocks ? [[named(entry), ...blocks].join("\n")] : [];
  });
  return joined(withCode.slice(0, 3));
}

/** @param {Corpus} corpus @param {string} task */
export function howTo(corpus, task) {
  const [recipe] = searchIn(corpus, task, ["start", "guides", "examples", "clients", "install"]);
  const others = corpus.search(task).filter(({ entry }) => entry !== recipe?.entry);
  return joined([...(recipe ? [cited(recipe.entry)] : []), ...others.slice(0, 2).map(briefly)]);
}

/** A message starts with its code, and has it nowhere else. @param {Corpus} corpus @param {string} problem */
export function troubleshoot(corpus, problem) {
  const codes = entryOf(corpus, "troubleshooting#error-codes");
  const [, leading, within] = problem.match(/^\s*(\w+)(?::|\s*$)|(\w+_\w+)/) ?? [];
  const remedy = rowsNaming(codes, leading ?? within ?? "");
  if (remedy.length) return joined(remedy);
  const symptoms = searchIn(corpus, problem, ["troubleshooting"]).filter(({ entry }) => entry !== codes);
  const others = corpus.search(problem).filter(({ entry }) => entry.page !== "troubleshooting");
  return joined([...symptoms.slice(0, 2).map(({ entry }) => cited(entry)), ...others.slice(0, 2).map(briefly)]);
}

/** @param {Corpus} corpus @param {string} job */
export function owner(corpus, job) {
  const map = entryOf(corpus, "architecture#code-map");
  const exact = rowsNaming(map, job.trim());
  const hits = searchIn(corpus, job, ["architecture"]).sort(
    (a, b) => Number(b.entry === map) - Number(a.entry === map),
  );
  return joined(exact.length ? exact : hits.slice(0, 3).map(briefly));
}

/** @param {Corpus} corpus @param {string} feature */
export function featureStatus(corpus, feature) {
  const hits = corpus.search(feature);
  const best = hits.slice(0, 3);
  const differs = hits.slice(0, 8).find(({ entry }) => entry.id === "browsers#what-differs");
  const support = differs
    ? rowsOf(differs.entry, (row) => row.startsWith(`| ${differs.passage.split(" · ")[0]} |`))
    : [];
  const caveats = best.flatMap(({ entry }) => caveatsOf(entry));
  return joined([...best.map(briefly), ...support, ...caveats.map((caveat) => `Caveat: ${caveat}`)]);
}

/** @param {Corpus} corpus */
export const status = (corpus) =>
  joined([section(corpus, "browsers#what-differs"), "## Untested", corpus.entries.flatMap(caveatsOf).join("\n")]);

/** @param {Corpus} corpus @param {string} id */
export function related(corpus, id) {
  const entry = entryOf(corpus, id);
  /** @type {(label: string, fits: (other: Entry) => boolean) => string[]} */
  const group = (label, fits) => {
    const found = corpus.entries.filter((other) => other !== entry && fits(other));
    return found.length ? [[label, ...found.map(named)].join("\n")] : [];
  };
  return joined([
    ...group("It links to:", (other) => linksOf(entry).includes(other.id)),
    ...group("These link to it:", (other) => linksOf(other).includes(entry.id)),
    ...group("On the same page:", (other) => other.page === entry.page),
  ]);
}
