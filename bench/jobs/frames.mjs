// A page of 50 frames, every second one from another site: save the forms of five of them.
import { startApp } from "./app.mjs";
import { button, field } from "./player.mjs";

const CHANGES = [
  [3, "14"],
  [18, "250"],
  [27, "9"],
  [40, "61"],
  [49, "33"],
];

function board({ port }) {
  const frame = (_, item) =>
    `<iframe title="Item ${item}" src="http://${item % 2 ? "localhost" : "127.0.0.1"}:${port}/item?n=${item}"></iframe>`;
  return `<!doctype html><title>Stock</title><link rel=icon href="data:,"><h1>Stock</h1>${Array.from({ length: 50 }, frame).join("")}`;
}

function card({ searchParams }) {
  const item = Number(searchParams.get("n"));
  return `<!doctype html><title>Item ${item}</title><h2>Item ${item}</h2>
    <label>Stock of item ${item} <input id=stock size=4></label> <button id=save>Save item ${item}</button><p id=out></p>
    <script>save.onclick = async () => {
      await fetch("/api/items/${item}", { method: "PUT", body: stock.value });
      out.textContent = "Item ${item} now has " + stock.value;
    }</script>`;
}

export const frames = () =>
  startApp({
    pages: { "/": board, "/item": card },
    steps: (site) => [
      { open: site.url("/") },
      ...CHANGES.flatMap(([item, stock]) => [
        { fill: [[field(`Stock of item ${item}`), stock]] },
        { click: button(`Save item ${item}`), see: `Item ${item} now has ${stock}`, isFramed: true },
      ]),
    ],
    expected: CHANGES.map(([item, stock]) => `PUT /api/items/${item} ${stock}`),
  });
