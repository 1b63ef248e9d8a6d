// Finding the sections that answer a question.
import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
import { FILLERS, PHRASES, SPECIAL_PAGES, SYNONYMS } from "./vocabulary.js";

/** @import { Entry } from "./corpus.js" */
/** @typedef {{ entry: Entry, passage: string }} Hit */

const LONGEST_QUESTION = 300;
const SYNONYM_WEIGHT = 0.75;
/** How much a section's best passage counts, beside the section as a whole. */
const PASSAGE_WEIGHT = 0.8;
const SPECIAL_WEIGHT = 0.7;

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const kin = SYNONYMS.map((group) => group.split(" ").map(stemmer));

/** A name such as `stale_ref` counts whole and by its parts. @param {string} text */
function termsOf(text) {
  const phrased = PHRASES.reduce((text, [phrase, word]) => text.replace(phrase, word), text);
  const runs = phrased.toLowerCase().match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  const words = runs.flatMap((run) => {
    if (/\p{sc=Han}|\p{sc=Hiragana}|\p{sc=Katakana}/u.test(run))
      return [...segmenter.segment(run)].map((part) => part.segment);
    return run.includes("_") ? [run, ...run.split("_")] : [run];
  });
  return words.filter((word) => word && !FILLERS.has(word)).map(stemmer);
}

/** @param {object[]} documents @param {Record<string, number>} boost */
function indexOf(documents, boost) {
  const index = new MiniSearch({ fields: Object.keys(boost), tokenize: termsOf, searchOptions: { boost } });
  index.addAll(documents.map((document, id) => ({ ...document, id })));
  return index;
}

/**
 * Each document's score. A term counts once, by the best of itself and its synonyms.
 * @param {MiniSearch} index @param {string[]} terms
 */
function scoresIn(index, terms) {
  /** @type {Map<number, number>} */
  const totals = new Map();
  for (const term of terms) {
    const exactly = { tokenize: (/** @type {string} */ text) => [text] };
    const others = kin.filter((group) => group.includes(term)).flat();
    const found = index.search(term, exactly);
    // An unknown word may be half typed, or mistyped.
    const own = found.length || others.length ? found : index.search(term, { ...exactly, prefix: true, fuzzy: 0.2 });
    const akin = others.flatMap((other) => index.search(other, { ...exactly, boostTerm: () => SYNONYM_WEIGHT }));
    const best = new Map([...own, ...akin].sort((a, b) => a.score - b.score).map(({ id, score }) => [id, score]));
    for (const [id, score] of best) totals.set(id, (totals.get(id) ?? 0) + score);
  }
  return [...totals];
}

/** @param {Entry[]} entries */
export function searchOf(entries) {
  const passages = entries.flatMap((entry) => entry.passages.map((text) => ({ entry, text, title: entry.title })));
  const wholes = entries.map((entry) => ({ ...entry, text: entry.passages.join(" ") }));
  const sectionIndex = indexOf(wholes, { title: 1.2, pageTitle: 0.5, keywords: 1.5, text: 1 });
  const passageIndex = indexOf(passages, { title: 0.5, text: 1 });

  /** @param {string} question @returns {Hit[]} The best first. */
  return (question) => {
    const terms = [...new Set(termsOf(question.slice(0, LONGEST_QUESTION)))];
    // As in "What is tabwire?"
    if (!terms.length && /tabwire/i.test(question)) return [{ entry: entries[0], passage: entries[0].passages[0] }];
    const rising = scoresIn(passageIndex, terms).sort(([, a], [, b]) => a - b);
    const best = new Map(rising.map(([id, score]) => [passages[id].entry, { score, text: passages[id].text }]));
    const hits = scoresIn(sectionIndex, terms).map(([id, score]) => {
      const [entry, passage] = [entries[id], best.get(entries[id])];
      const weight = SPECIAL_PAGES.includes(entry.page) ? SPECIAL_WEIGHT : 1;
      const total = weight * (score + PASSAGE_WEIGHT * (passage?.score ?? 0));
      return { entry, passage: passage?.text ?? entry.passages[0] ?? "", score: total };
    });
    return hits.filter(({ passage }) => passage).sort((a, b) => b.score - a.score);
  };
}
