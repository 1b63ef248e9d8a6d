// Measuring a piece of work, and Markdown tables of the results.
import { getEncoding } from "js-tiktoken";
import { PEERS } from "./servers.mjs";

const encoding = getEncoding("o200k_base");
const TITLES = {
  "playwright-mcp": "Playwright MCP",
  "chrome-devtools-mcp": "Chrome DevTools MCP",
  "agent-browser": "agent-browser",
};

/** Starts to count. The function that it returns stops the clock, and gives the cost. */
export function meter(server) {
  Object.assign(server, { transcript: [], calls: 0 });
  const started = performance.now();
  return () => ({ ms: performance.now() - started, calls: server.calls, text: server.transcript.join("\n") });
}

/** The medians of up to `rounds` costs. No round starts once `seconds` have been measured. An error takes their place. */
export async function sample({ rounds, seconds }, round) {
  const costs = [];
  try {
    do costs.push(await round(costs.length + 1));
    while (costs.length < Number(rounds) && costs.reduce((sum, { ms }) => sum + ms, 0) < seconds * 1000);
  } catch (error) {
    return { error: error.message.replace(/\s+/g, " ").slice(0, 240) };
  }
  // Of two, the lesser: the first round may have paid for a warm-up.
  const median = (key, weigh = Number) =>
    costs.map((cost) => cost[key]).sort((a, b) => weigh(a) - weigh(b))[(costs.length - 1) >> 1];
  const tokens = encoding.encode(
    median("text", (text) => text.length),
    "all",
  ).length;
  return { ms: median("ms"), unseenMs: median("unseenMs"), calls: median("calls"), tokens };
}

/** The best peer's figure over tabwire's. `row` has a result for each server's name. */
export const lead = (row, unit, theirUnit = unit) =>
  Math.min(...PEERS.map((name) => row[name]?.[theirUnit] ?? Infinity)) / row.tabwire?.[unit];

export const isUnsupported = ({ error }) => /^\w+: (error: )?unsupported/.test(error);

export function figure(value) {
  if (!Number.isFinite(value)) return "";
  const digits = value < 20 && !Number.isInteger(value) ? 1 : 0;
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

export function cell(result, units) {
  if (!result) return "";
  if (result.error) return isUnsupported(result) ? "unsupported" : "**failed**";
  return units.map((unit) => figure(result[unit])).join("; ");
}

export const ratio = (value) => (Number.isFinite(value) ? value.toFixed(value < 2 ? 2 : 1) : "");
export const titleOf = (name) => TITLES[name] ?? name;

/** Prints the rows with the least `rank` first. `columns` has a function of the row for each heading. */
export function printTable(caption, rows, columns, rank) {
  if (!rows.length) return;
  const place = (row) => (Number.isFinite(rank(row)) ? rank(row) : Number.MAX_VALUE);
  const line = (cells) => `| ${cells.join(" | ")} |`;
  const headings = Object.keys(columns);
  const body = rows
    .toSorted((a, b) => place(a) - place(b))
    .map((row) => line(headings.map((heading) => columns[heading](row))));
  console.log([`\n${caption}\n`, line(headings), `|---|${"--:|".repeat(headings.length - 1)}`, ...body].join("\n"));
}

/** Lists the failures. One of tabwire's fails the run. */
export function printFailures(rows, names) {
  const failures = rows.flatMap((row) =>
    names.filter((name) => row[name]?.error && !isUnsupported(row[name])).map((name) => ({ row, name })),
  );
  if (failures.length) console.log("\nFailures:\n");
  for (const { row, name } of failures) console.log(`- ${row.name}, ${name}: ${row[name].error}`);
  if (failures.some(({ name }) => name.startsWith("tabwire"))) process.exitCode = 1;
}
