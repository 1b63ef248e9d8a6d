// The site's files: their links, their languages and what they offer to models.
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { test } from "node:test";
import { CONTENTS, KEYWORDS, ROOT, read, TRANSLATED } from "../../site/build/contents.js";
import { edition } from "../../site/build/frame.js";
import { manualPage } from "../../site/build/manual.js";
import { markdownOf, readPages, relinked, sectionsOf } from "../../site/build/pages.js";
import { buildSite } from "../../site/build/site.js";
import { translated } from "../../site/build/translations.js";
import { Cube, parseMoves, randomMoves } from "../../site/web/cube.js";
import { bestLanguage, LANGUAGES } from "../../site/web/languages.js";

const { files } = buildSite({ source: "https://source.example/tree" });
const pages = readPages();
const OTHERS = Object.keys(LANGUAGES).slice(1);
const literals = (text) => (text.match(/^```.*?^```$|`[^`]+`|\]\([^)]+\)/gms) ?? []).sort();

test("every page of docs/ is in the site", () => {
  const written = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  const missing = written.filter((name) => !Object.values(CONTENTS).flat().includes(`docs/${name}`));
  assert.deepEqual(missing, [], "list these in site/build/contents.js");
});

test("no link is broken, and none depends on where the site is served", () => {
  const broken = new Set();
  let count = 0;
  for (const [path, content] of [...files].filter(([path]) => /\.(html|md)$|^llms/.test(path)))
    for (const [, address] of content.matchAll(
      path.endsWith(".html") ? / (?:href|src)="([^"]*)"/g : /\]\(([^)\s]+)\)/g,
    )) {
      if (address.startsWith("https://")) continue;
      const [file, anchor] = address.split("#");
      const target = files.get(
        file ? posix.join(posix.dirname(path), file).replace(/\.md$/, anchor ? ".html" : "$&") : path,
      );
      if (address.startsWith("/") || !target || (anchor && !target.includes(` id="${anchor}"`)))
        broken.add(`${posix.basename(path)}: ${address}`);
      count++;
    }
  assert.deepEqual([...broken], []);
  assert.ok(count > 10_000);
  for (const [, address] of read("README.md").matchAll(/\]\(([^)]+)\)/g)) {
    const [file, anchor] = address.split("#");
    assert.ok(existsSync(join(ROOT, file)), address);
    assert.ok(!anchor || sectionsOf("", read(file)).some((section) => section.anchor === anchor), address);
  }
});

test("a link to a file of the repository needs its address, and one to no file stops the build", () => {
  const page = (body) => ({ file: "docs/a.md", sections: [{ body }] });
  const bodyOf = (...args) => relinked(...args).sections[0].body;
  assert.equal(bodyOf(page("[the shop](../examples/shop)")), "the shop");
  assert.equal(bodyOf(page("[it](../LICENSE)"), "https://source.example/x"), "[it](https://source.example/x/LICENSE)");
  assert.throws(() => bodyOf(page("[it](gone.md)")), /does not exist/);
});

test("the search's keywords name sections that exist", () => {
  const ids = pages.flatMap(({ sections }) => sections.map(({ id }) => id));
  assert.deepEqual(
    [...KEYWORDS.keys()].filter((id) => !ids.includes(id)),
    [],
  );
});

test("llms.txt lists every page, and llms-full.txt holds them", () => {
  for (const { id } of pages.slice(1)) {
    assert.ok(files.get("llms.txt").includes(`](${id}.md)`), id);
    assert.ok(files.get("llms-full.txt").includes(files.get(`${id}.md`)), id);
  }
});

test("each language has every key of the interface, with its code untouched", () => {
  const english = edition("en").words;
  assert.equal(OTHERS.length, 8);
  for (const { language, words } of OTHERS.map(edition)) {
    assert.deepEqual(Object.keys(words), Object.keys(english), language);
    for (const [key, text] of Object.entries(words)) {
      assert.ok(text.trim(), `${language}: ${key}`);
      assert.deepEqual(literals(text), literals(english[key]), `${language}: ${key}`);
    }
  }
  assert.throws(() => edition("ja").word("no.such"), /ja\.json lacks "no\.such"/);
  for (const name of readdirSync(join(ROOT, "site/web")))
    for (const [, key] of read(`site/web/${name}`).matchAll(/\bword\("([^"]+)"\)/g)) assert.ok(english[key], key);
});

test("translations keep their section's code, identifiers and links, and are labelled", () => {
  for (const language of OTHERS)
    for (const english of pages.filter(({ id }) => TRANSLATED.includes(id))) {
      const { sections } = translated(english, language);
      assert.ok(
        sections.some((section) => section.language === language),
        `${language}: ${english.id}`,
      );
      for (const [at, section] of sections.entries())
        assert.deepEqual(
          literals(markdownOf(section)),
          literals(markdownOf(english.sections[at])),
          `${language}: ${section.id}`,
        );
      assert.ok(
        files.get(`${language.toLowerCase()}/${english.id}.html`).includes(edition(language).word("note.translated")),
      );
    }
});

test("only the section whose English prose has changed falls back, and a changed example is taken over", () => {
  const edited = read("docs/start.md")
    .replace("Restart the client", "Reload the client")
    .replace("tabwire demo", "tabwire demo $&");
  const original = pages.find(({ id }) => id === "start");
  const english = (page) => page.sections.filter(({ language }) => language === "en").map(({ id }) => id);
  const page = translated({ ...original, sections: sectionsOf("start", edited) }, "ar");
  const before = english(translated(original, "ar"));
  assert.deepEqual(
    english(page).filter((id) => !before.includes(id)),
    ["start#connect-your-agent"],
  );
  const { text } = manualPage(edition("ar"), page, pages.slice(1));
  assert.match(text, /class="note outdated">[^<]+<\/p><section lang="en" dir="ltr">\s*<h2 id="connect-your-agent">/);
  assert.match(text, /tabwire demo tabwire demo/);
});

test("a browser's languages lead to the nearest of the site's", () => {
  const wanted = [["fr", "pt-PT"], ["zh-CN"], ["en-GB", "ja"], ["AR-eg"], ["fr"], []];
  assert.deepEqual(wanted.map(bestLanguage), ["pt-BR", "zh-Hans", "en", "ar", "en", "en"]);
});

test("the cube turns as a real one does", () => {
  const after = (moves, cube = new Cube()) => {
    for (const move of moves) cube.turn(move);
    return cube;
  };
  assert.deepEqual(after(["R", "U"]).faces(), {
    ...{ U: "wwwwwwggg", R: "wbbrrrrrr", F: "rrrggyggy" },
    ...{ D: "yybyybyyb", L: "ggyoooooo", B: "ooowbbwbb" },
  });
  const cube = new Cube();
  const solvedAt = Array.from({ length: 6 }, () => after(parseMoves("R U R’ U'"), cube).isSolved);
  assert.deepEqual(solvedAt, [false, false, false, false, false, true]);
  assert.ok(after(after(randomMoves(100), cube).wayBack(), cube).isSolved);
  for (const bad of ["", "R3", "X", "r", "R ".repeat(101)]) assert.throws(() => parseMoves(bad), /Give 1 to 100/);
});
