// The Core Web Vitals of the document, from what the browser has kept.

import { refOf, selectorOf } from "./shared.js";

/** Shifts belong together if they are this close, for this long. */
const SHIFT_GAP_MS = 1000;
const SHIFT_WINDOW_MS = 5000;
const KEPT_INTERACTIONS = 1000;

/** @type {(type: string) => any[] | undefined} Unset if the browser does not measure it. */
function entriesOf(type) {
  if (!PerformanceObserver.supportedEntryTypes.includes(type)) return;
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = Array.from(observer.takeRecords());
  observer.disconnect();
  return entries;
}

/** @type {(node?: Node | null) => string | undefined} */
function nameOf(node) {
  const element = node?.nodeType === Node.ELEMENT_NODE ? /** @type {Element} */ (node) : node?.parentElement;
  return element?.isConnected ? `${refOf(element)} ${selectorOf(element)}` : undefined;
}

/** The browser keeps only slow interactions by itself, so the others are collected from the first call on. */
function interactions() {
  const world = /** @type {{ tabwireInteractions?: { observer: PerformanceObserver, entries: any[] } }} */ (globalThis);
  if (!PerformanceObserver.supportedEntryTypes.includes("event")) return [];
  /** @type {(fresh: any[]) => any[]} */
  const keep = (fresh) => {
    const entries = world.tabwireInteractions?.entries ?? [];
    entries.push(...Array.from(fresh).filter((entry) => entry.interactionId));
    entries.sort((one, other) => other.duration - one.duration).splice(KEPT_INTERACTIONS);
    return entries;
  };
  if (!world.tabwireInteractions) {
    world.tabwireInteractions = { observer: new PerformanceObserver((list) => keep(list.getEntries())), entries: [] };
    world.tabwireInteractions.observer.observe(
      /** @type {any} */ ({ type: "event", buffered: true, durationThreshold: 16 }),
    );
  }
  const entries = keep(world.tabwireInteractions.observer.takeRecords());
  return entries.filter((entry, at) => entries.findIndex((one) => one.interactionId === entry.interactionId) === at);
}

function shifts() {
  const all = entriesOf("layout-shift")?.filter((shift) => !shift.hadRecentInput);
  if (!all) return;
  /** @type {(group: any[]) => number} */
  const sum = (group) => group.reduce((total, shift) => total + shift.value, 0);
  /** @type {any[][]} */
  const [current, worst] = [[], []];
  for (const shift of all) {
    const isApart =
      shift.startTime - current.at(-1)?.startTime >= SHIFT_GAP_MS ||
      shift.startTime - current[0]?.startTime >= SHIFT_WINDOW_MS;
    current.splice(0, isApart ? current.length : 0);
    current.push(shift);
    if (sum(current) > sum(worst)) worst.splice(0, worst.length, ...current);
  }
  const largest = worst.toSorted((one, other) => other.value - one.value)[0];
  const sources = [...(largest?.sources ?? [])].sort((one, other) => one.previousRect.y - other.previousRect.y);
  const [first] = sources.filter(({ node }) => node?.isConnected);
  if (!first) return { value: sum(worst) };
  const [down, right] = ["y", "x"].map((axis) => Math.round(first.currentRect[axis] - first.previousRect[axis]));
  const way = Math.abs(down) >= Math.abs(right) ? [down, "down", "up"] : [right, "right", "left"];
  const moved = `${Math.abs(Number(way[0]))} px ${Number(way[0]) > 0 ? way[1] : way[2]}`;
  let before = first.node;
  while (before && !before.previousElementSibling) before = before.parentElement;
  const neighbour = before?.previousElementSibling?.checkVisibility() && nameOf(before.previousElementSibling);
  const cause = `${nameOf(first.node)} moved ${moved} at ${Math.round(largest.startTime)} ms`;
  return { value: sum(worst), cause: neighbour ? `${cause}; before it stands ${neighbour}` : cause };
}

export const ACTIONS = {
  vitals() {
    const [navigation, first, paint] = ["navigation", "first-input", "paint"].map((type) => entriesOf(type));
    const [largest, tasks, slow] = [
      entriesOf("largest-contentful-paint")?.at(-1),
      entriesOf("longtask"),
      interactions(),
    ];
    const count = /** @type {any} */ (performance).interactionCount ?? slow.length;
    // One in fifty may be an outlier.
    const worst = slow[Math.min(slow.length - 1, Math.floor(count / 50))] ?? first?.[0];
    const contentful = paint?.find(({ name }) => name === "first-contentful-paint");
    return {
      metrics: {
        LCP: largest && { value: largest.startTime, cause: nameOf(largest.element) },
        CLS: shifts(),
        INP: worst && { value: worst.duration, cause: `${worst.name} on ${nameOf(worst.target) ?? "the page"}` },
        FID: first?.[0] && { value: first[0].processingStart - first[0].startTime },
        FCP: contentful && { value: contentful.startTime },
        TTFB: navigation?.[0] && { value: navigation[0].responseStart },
      },
      tasks: tasks?.map(({ startTime, duration }) => [startTime, duration]),
    };
  },
};
