// Quick checks of a document, each of which gives findings.

import { quoted, refOf, selectorOf } from "./shared.js";

const NAMED = 5;
const FIELDS = "input:not([type=hidden], [type=submit], [type=reset], [type=button], [type=image]), select, textarea";
const FIELD_ROLES = "[role=textbox], [role=combobox], [role=checkbox], [role=radio], [role=slider], [role=switch]";
const CONTROLS =
  "button, a[href], summary, input[type=button], [role=button], [role=link], [role=tab], [role=menuitem]";

/** @typedef {{ category: string, severity: string, text: string }} Finding */

/** @type {(root: Document | ShadowRoot) => (Document | ShadowRoot)[]} */
const rootsIn = (root) => [
  root,
  ...[...root.querySelectorAll("*")].flatMap(({ shadowRoot }) => (shadowRoot ? rootsIn(shadowRoot) : [])),
];
const roots = rootsIn(document);

/** @type {(selector: string) => HTMLElement[]} */
const all = (selector) => roots.flatMap((root) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]));
/** @type {(selector: string) => HTMLElement[]} */
const exposed = (selector) =>
  all(selector).filter(
    (element) =>
      element.checkVisibility({ visibilityProperty: true }) && !element.closest("[aria-hidden=true], [inert]"),
  );

/** @type {(element: Element) => boolean} */
function isLabelled(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const { labels: own } = /** @type {HTMLInputElement} */ (element);
  const labels = [...ids.map((id) => root.getElementById(id)), ...(own ?? [])];
  return (
    ["aria-label", "title", "alt"].some((name) => element.getAttribute(name)?.trim()) ||
    labels.some((label) => label && label !== element && hasContent(label, element))
  );
}

/** @type {(node: Node, skipped?: Element) => boolean} Whether anything in it would be read out. */
function hasContent(node, skipped) {
  if (node.nodeType === Node.TEXT_NODE) return Boolean(node.textContent?.trim());
  const element = /** @type {HTMLSlotElement} */ (node);
  if (node.nodeType !== Node.ELEMENT_NODE || node === skipped || element.getAttribute("aria-hidden") === "true")
    return false;
  if (["aria-label", "aria-labelledby", "title", "alt"].some((name) => element.getAttribute(name)?.trim())) return true;
  const inner = element.assignedNodes?.().length ? element.assignedNodes() : (element.shadowRoot ?? element).childNodes;
  return [...inner].some((child) => hasContent(child, skipped));
}

/** @type {(category: string, severity: string, what: string, found: boolean | Element[]) => Finding[]} */
function finding(category, severity, what, found) {
  if (!Array.isArray(found)) return found ? [{ category, severity, text: what }] : [];
  const named = found.slice(0, NAMED).map((element) => `${refOf(element)} ${selectorOf(element)}`);
  const more = found.length > NAMED ? `, and ${found.length - NAMED} more` : "";
  return found.length ? [{ category, severity, text: `${what} (${found.length}): ${named.join(", ")}${more}` }] : [];
}

function accessibility() {
  const twins = roots.flatMap((root) =>
    [...root.querySelectorAll("[id]:not([id=''])")].filter(
      (one) => root.getElementById(one.getAttribute("id") ?? "") !== one,
    ),
  );
  const headings = exposed("h1, h2, h3, h4, h5, h6");
  const level = (/** @type {number} */ at) => Number(headings[at].localName[1]);
  const fields = exposed(`${FIELDS}, ${FIELD_ROLES}`).filter(
    (field) => !isLabelled(field) && (field.matches(FIELDS) || !hasContent(field)),
  );
  const images = exposed("img:not([alt], [role=none], [role=presentation]), [role=img], input[type=image]");
  const controls = exposed(CONTROLS).filter(
    (one) => !isLabelled(one) && !hasContent(one) && !one.matches("input[value]:not([value=''])"),
  );
  /** @type {[string, string, boolean | Element[]][]} */
  const checks = [
    ["error", "fields without a label", fields.filter((field) => !field.getAttribute("placeholder"))],
    ["error", "controls without a name", controls],
    ["error", "images without alt text", images.filter((image) => !isLabelled(image) && !image.querySelector("title"))],
    [
      "warning",
      "fields with only a placeholder for a label",
      fields.filter((field) => field.getAttribute("placeholder")),
    ],
    ["warning", "frames without a title", exposed("iframe").filter((frame) => !isLabelled(frame))],
    ["warning", "ids that are used twice", twins],
    ["warning", "the page does not name its language", window === top && !document.documentElement.lang],
    ["info", "headings that skip a level", headings.filter((_, at) => at && level(at) > level(at - 1) + 1)],
  ];
  return checks.flatMap(([severity, what, found]) => finding("accessibility", severity, what, found));
}

function overflow() {
  const { clientWidth, scrollWidth } = document.scrollingElement ?? document.documentElement;
  if (scrollWidth <= clientWidth + 1) return [];
  /** @type {(element: Element) => Element[]} The outermost that stick out. */
  const within = (element) =>
    [...element.children].flatMap((child) => {
      const { overflowX, position } = getComputedStyle(child);
      if (position === "fixed") return [];
      if (child.getBoundingClientRect().right + scrollX > clientWidth + 1) return child;
      return overflowX === "visible" ? within(child) : [];
    });
  const [what, causes] = [
    `the page is ${scrollWidth} px wide in a viewport of ${clientWidth}`,
    within(document.documentElement),
  ];
  return finding("overflow", "warning", what, causes.length ? causes : true);
}

function images() {
  const loaded = /** @type {HTMLImageElement[]} */ (all("img")).filter((image) => image.complete && image.currentSrc);
  const isOversized = (/** @type {HTMLImageElement} */ image) =>
    image.naturalWidth > 500 && image.width && image.naturalWidth > image.width * devicePixelRatio * 3;
  return [
    ...finding(
      "images",
      "error",
      "images that did not load",
      loaded.filter((image) => !image.naturalWidth),
    ),
    ...finding("images", "info", "images far larger than they are shown", loaded.filter(isOversized)),
  ];
}

function seo() {
  /** @type {(name: string) => string} */
  const meta = (name) => document.querySelector(`meta[name="${name}" i]`)?.getAttribute("content")?.trim() ?? "";
  return [
    ...finding("seo", "error", "the page has no title", !document.title.trim()),
    ...finding("seo", "warning", "the page has no description", !meta("description")),
    ...finding("seo", "warning", "the page has no viewport tag", !meta("viewport")),
    ...finding("seo", "warning", `robots are told ${quoted(meta("robots"))}`, /noindex|none/i.test(meta("robots"))),
    ...finding("seo", "info", "the page has no h1", !all("h1").length),
  ];
}

function security() {
  const forms = /** @type {HTMLFormElement[]} */ (all("form[action^='http:' i]"));
  return [
    ...finding(
      "security",
      "error",
      "password fields on an insecure page",
      isSecureContext ? [] : all("input[type=password]"),
    ),
    ...finding(
      "security",
      "error",
      "forms that are sent without encryption",
      location.protocol === "https:" ? forms : [],
    ),
  ];
}

/** @type {Record<string, () => Finding[]>} */
const CHECKS = { accessibility, overflow, images, seo, security };

export const ACTIONS = {
  /** @type {(given: { categories: string[] }) => Finding[]} */
  findings: ({ categories }) => categories.flatMap((category) => CHECKS[category]?.() ?? []),

  isSecure: () => ({
    isSecure: isSecureContext,
    hasPolicy: all("meta[http-equiv=content-security-policy i]").length > 0,
  }),

  hasAxe: () => "axe" in globalThis,

  /** @type {(given: { id?: number }) => Promise<Finding[]>} */
  async axe({ id }) {
    const { axe, tabwire } = /** @type {any} */ (globalThis);
    const options = { elementRef: true, iframes: false, preload: false, resultTypes: ["violations"] };
    /** @type {{ violations: { id: string, impact: string, help: string, nodes: { element: Element }[] }[] }} */
    const { violations } = await axe.run(id ? tabwire.element(id) : document, options);
    return violations.flatMap(({ id, impact, help, nodes }) => {
      const severity = { critical: "error", serious: "error", moderate: "warning" }[impact] ?? "info";
      return finding(
        "accessibility",
        severity,
        `${id}: ${help}`,
        nodes.map(({ element }) => element),
      );
    });
  },
};
