// Counts a text's words and sentences. It posts the share that is done, and then the counts.

const REPORTS = 20;
const COMMONEST = 10;

addEventListener("message", (/** @type {MessageEvent<string>} */ { data: text }) => {
  const wordsOf = new Intl.Segmenter(undefined, { granularity: "word" });
  /** @type {Map<string, number>} */
  const uses = new Map();
  let [words, sentences, reported] = [0, 0, -1];
  for (const { segment, index } of new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(text)) {
    const step = Math.floor((index / text.length) * REPORTS);
    if (step > reported) postMessage(step / REPORTS);
    reported = step;
    const before = words;
    for (const part of wordsOf.segment(segment.toLowerCase())) {
      if (!part.isWordLike) continue;
      words++;
      uses.set(part.segment, (uses.get(part.segment) ?? 0) + 1);
    }
    if (words > before) sentences++;
  }
  const commonest = [...uses].sort(([, a], [, b]) => b - a).slice(0, COMMONEST);
  postMessage({
    words,
    distinct: uses.size,
    sentences,
    commonest: commonest.map(([word, count]) => [word.slice(0, 100), count]),
  });
});
