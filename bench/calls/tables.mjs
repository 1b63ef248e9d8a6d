// The tables of single calls, each with its worst row first.
import { cell, lead, printFailures, printTable, ratio, titleOf } from "../report.mjs";
import { PEERS } from "../servers.mjs";

const columnsOf = (names, units) => ({
  Call: (row) => row.name,
  ...Object.fromEntries(
    names.map((name) => [titleOf(name), (row) => cell(row[name], name === "floor" ? ["ms"] : units)]),
  ),
});
const multiple = (row, name, base) => row[name]?.ms / row[base]?.ms;

export function printCalls(rows, names) {
  const peers = names.filter((name) => PEERS.includes(name));
  const others = names.filter((name) => name.startsWith("tabwire-"));
  const hasPeer = (row) => peers.some((name) => row[name]);
  const failuresFirst = (rank) => (row) => (row.tabwire?.error ? -Number.MAX_VALUE : rank(row));
  const leads = { "Lead in time": (row) => ratio(lead(row, "ms")), "In tokens": (row) => ratio(lead(row, "tokens")) };

  printTable(
    "Calls that the browser bounds: ms; tokens",
    rows.filter((row) => row.floor),
    {
      ...columnsOf(["tabwire", "floor", ...peers], ["ms", "tokens"]),
      "Times the floor": (row) => ratio(multiple(row, "tabwire", "floor")),
      ...leads,
    },
    failuresFirst((row) => multiple(row, "floor", "tabwire")),
  );
  printTable(
    "Other calls that a peer has: ms; tokens",
    rows.filter((row) => !row.floor && hasPeer(row)),
    {
      ...columnsOf(["tabwire", ...peers], ["ms", "tokens"]),
      ...leads,
      "In time, if the peer does not look": (row) => (row.one.shows ? ratio(lead(row, "ms", "unseenMs")) : ""),
    },
    failuresFirst((row) => lead(row, "ms")),
  );
  if (!others.length)
    printTable(
      "Calls of tabwire's alone: ms; tokens",
      rows.filter((row) => row.tabwire && !row.floor && !hasPeer(row)),
      columnsOf(["tabwire"], ["ms", "tokens"]),
      failuresFirst((row) => -row.tabwire.ms),
    );
  else {
    const worst = (row) => Math.max(0, ...others.map((name) => multiple(row, name, "tabwire") || 0));
    printTable(
      "Doors and drivers: ms",
      rows,
      {
        ...columnsOf(["tabwire", ...others], ["ms"]),
        "The worst, times tabwire": (row) => ratio(worst(row) || undefined),
      },
      (row) => -worst(row),
    );
  }
  printFailures(rows, names);
}
