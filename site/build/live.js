// The pages that work with the reader's daemon. The scripts in site/web fill them in.
import { html } from "./html.js";

/** @import { Edition } from "./frame.js" */

/** @param {Edition} edition */
const calls = ({ word }) => html`<section class="card"><h2>${word("connect.calls")}</h2>
<ol id="calls" class="rows" tabindex="0" data-empty="${word("connect.none")}"></ol></section>`;

/** @param {Edition} edition */
function connect(edition) {
  const { inline, word } = edition;
  const step = (/** @type {string} */ name) =>
    html`<li id="step-${name}"><b>${word(`step.${name}`)}</b><span>${inline(word(`step.${name}.hint`))}</span></li>`;
  return html`<section class="card">
<form id="connection" class="fields" novalidate>
  <label>${word("connect.address")}<input name="address" dir="ltr" spellcheck="false" autocomplete="off"></label>
  <button class="button main">${word("connect.connect")}</button>
  <button class="button" type="button" id="disconnect">${word("connect.disconnect")}</button>
</form>
<ol class="steps">${["address", "probe", "approval"].map(step)}</ol>
<p id="state" role="status"></p><p id="problem" class="problem" role="alert"></p>
</section>
<p class="ask">${word("connect.try")} <a href="site.html">${word("page.site")}</a></p>
<div class="pair"><section class="card"><h2>${word("connect.offers")}</h2>
<ul id="offers" class="rows" tabindex="0" data-empty="${word("connect.none")}"></ul></section>${calls(edition)}</div>`;
}

/** @param {Edition} edition */
function playground(edition) {
  const { word } = edition;
  const turn = (/** @type {string} */ move) => html`<button class="button" data-move="${move}">${move}</button>`;
  const action = (/** @type {string} */ name) =>
    html`<button class="button" data-cube="${name}">${word(`cube.${name}`)}</button>`;
  return html`<p class="ask">${word("playground.try")} <a href="connect.html">${word("connect.title")}</a></p>
<div class="pair"><section class="card toy"><h2>${word("cube.title")}</h2><p id="cube-state" role="status"></p>
  <div class="cube" role="img" aria-label="${word("cube.title")}"></div>
  <p class="turns" dir="ltr" translate="no">${["", "'"].flatMap((way) => [..."URFDLB"].map((face) => turn(face + way)))}</p>
  <p class="buttons">${["scramble", "autoplay", "reset"].map(action)}</p>
</section>${calls(edition)}
<section class="card"><h2>${word("storage.title")}</h2>
  <form id="storage" class="fields">
    <label>${word("storage.key")}<input name="key" dir="auto" required maxlength="100" autocomplete="off"></label>
    <label>${word("storage.value")}<input name="value" dir="auto" required autocomplete="off"></label>
    <button class="button">${word("storage.save")}</button>
  </form>
  <p id="storage-problem" class="problem" role="alert"></p>
  <ul id="notes" class="rows" tabindex="0" data-empty="${word("connect.none")}"></ul>
</section>
<section class="card"><h2>${word("analysis.title")}</h2>
  <form id="analysis" class="fields">
    <label class="whole">${word("analysis.text")}<textarea name="text" dir="auto" rows="3" required maxlength="500000">${word("playground.intro")}</textarea></label>
    <button class="button">${word("analysis.run")}</button>
    <button class="button" type="button" id="cancel">${word("analysis.cancel")}</button>
    <progress value="0" aria-label="${word("analysis.title")}"></progress>
  </form>
  <p id="counts" role="status"></p>
</section></div>`;
}

export const LIVE_PAGES = { connect, playground };

/** @param {Edition} edition @param {keyof typeof LIVE_PAGES} id */
export const livePage = (edition, id) => html`<main id="siteMain" class="live" tabindex="-1">
<h1>${edition.word(`page.${id}`)}</h1><p class="intro">${edition.word(`${id}.intro`)}</p>
${LIVE_PAGES[id](edition)}</main>`;
