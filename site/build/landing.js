// The landing page: the sections of landing.md, in their order, each with its picture.
import { read } from "./contents.js";
import { html, icon } from "./html.js";
import { translationNote } from "./manual.js";
import { transcript } from "./markdown.js";

/** @import { Edition } from "./frame.js" */
/** @import { Icon } from "./html.js" */
/** @import { Page, Section } from "./pages.js" */

/** @type {Icon[]} */
const FEATURE_ICONS = ["window", "check", "plug", "bug", "spark", "shield"];

/** @type {[key: string, row: string, place: number][]} Where the README's table has each figure. */
const FIGURES = [
  ["clickTime", "Click and see", 0],
  ["clickTokens", "Click and see", 1],
  ["fill", "Fill ten fields", 0],
  ["openTime", "Open a real page", 0],
  ["openTokens", "Open a real page", 1],
  ["memory", "Memory", 0],
];

/** @param {Edition} edition */
function figures({ word }) {
  const rows = read("README.md").split("\n");
  return FIGURES.map(([key, start, place]) => {
    const lead = rows.find((row) => row.startsWith(`| ${start}`))?.match(/[\d.]+(?=x)/g)?.[place];
    if (!lead)
      throw new Error(`the README's table has no figure for "${start}"; mend FIGURES in site/build/landing.js`);
    return html`<li><b dir="ltr">${lead}×</b><span>${word(`figure.${key}`)}</span>
<div class="bars" aria-hidden="true"><i style="width:${(100 / Number(lead)).toFixed(1)}%"></i><i></i></div></li>`;
  });
}

/** The practice shop as the session beside it leaves it. @param {Edition} edition @param {string} session */
const stage = ({ word }, session) => html`<div class="stage" dir="ltr">
<div class="pane agent"><p class="bar"><bdi>${word("landing.agent")}</bdi></p>
  <pre tabindex="0" translate="no"><code>${transcript(session)}</code></pre></div>
<svg class="wire" viewBox="0 0 96 60" aria-hidden="true"><path d="M0 46h14c8 0 10-4 11-11l2-11c1-7 5-11 12-11h18c7 0 11 4 12 11l2 11c1 7 3 11 11 11h14"/><circle r="5"/></svg>
<div class="pane shop" role="img" aria-label="${word("landing.browser")}" translate="no">
  <p class="bar"><i></i><i></i><i></i><span>localhost:8000</span></p>
  <div class="view" lang="en"><strong>Orders</strong>
    <p class="field" data-ref="e1">${icon("search")}Find an order</p>
    <p class="row"><span>Desk lamp</span><span>49.00</span><span class="refund" data-ref="e2">Refund<svg viewBox="0 0 24 24"><path d="M4 2l16 9-7 2-3 7z"/></svg></span></p>
    <p class="row"><span>Kettle</span><span>24.00</span><span>Shipped</span></p>
    <p class="toast">${icon("check")}Refunded 49.00 EUR.</p>
  </div>
</div></div>`;

/** @param {Edition} edition @param {Page} page */
export function landingPage(edition, page) {
  const { block, inline, marks, root, word } = edition;
  const [hero, speed, features, control, app, start] = page.sections.filter(({ depth }) => depth < 3);
  const [pitch, session] = hero.body.split(/```(?:console)?/);
  /** @param {Section} one */
  const prose = (one) =>
    html`<div class="words"${marks(one)}><h${one.depth} id="${one.anchor}">${inline(one.title)}</h${one.depth}>${block(one.body)}</div>`;
  const cards = page.sections
    .filter(({ depth }) => depth === 3)
    .map((one, at) => html`<li>${icon(FEATURE_ICONS[at])}${prose(one)}</li>`);
  const begin = html`<a class="button main" href="start.html">${word("landing.start")}${icon("arrow")}</a>`;
  return html`<main id="siteMain" class="landing" tabindex="-1">
<section class="hero">
  <p class="tag">${word("landing.tag")}</p>
  ${prose({ ...hero, body: pitch })}
  <p class="buttons">${begin}<a class="button" href="concepts.html">${word("landing.how")}</a></p>
  ${stage(edition, session.trim())}
</section>
<section class="band">${prose(speed)}<ul class="figures">${figures(edition)}</ul>
  <p class="legend"><span>tabwire</span><span>${word("figure.others")}</span></p></section>
<section class="band">${prose(features)}<ul class="features">${cards}</ul></section>
<section class="band">${prose(control)}
  <img class="shot" src="${root}dashboard.png" alt="${word("page.dashboard")}" width="1500" height="600" loading="lazy"></section>
<section class="band"><div class="duo"><div>${prose(app)}
  <p class="buttons"><a class="button main" href="connect.html">${word("connect.title")}${icon("arrow")}</a><a class="button" href="playground.html">${word("page.playground")}</a></p></div>
  <div class="cube" role="img" aria-label="${word("cube.title")}"></div></div></section>
<section class="band last">${prose(start)}<p class="buttons">${begin}</p>${translationNote(edition, page)}</section>
</main>`;
}
