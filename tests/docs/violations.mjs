import axe from "axe-core";

export const NARROW = { viewport: { width: 360, height: 740 } };

/** What axe-core finds, and whether the page scrolls sideways. */
export async function violationsIn(page) {
  await page.evaluate(axe.source);
  return page.evaluate(async () => {
    const { violations } = await window.axe.run({ resultTypes: ["violations"] });
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].target} ${nodes[0].failureSummary}`);
    return document.documentElement.scrollWidth > innerWidth ? [...found, "it scrolls sideways"] : found;
  });
}
