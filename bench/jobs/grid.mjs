// A React grid of 500 rows, all rendered, with MUI's components: filter, sort, change two rows at once, and edit a third.
import { startApp } from "./app.mjs";
import { button, checkbox, field } from "./player.mjs";

export const grid = () =>
  startApp({
    steps: (site) => [
      { open: site.url("/grid.html") },
      { fill: [[field("Filter by city"), "Oslo"]], see: "50 orders by id" },
      { click: button("Total"), see: "50 orders by total" },
      { click: checkbox("Select order 1311") },
      { click: checkbox("Select order 1041") },
      { click: button("Mark as shipped"), see: "Saved 1311 and 1041" },
      { click: button("Show all"), see: "500 orders by total", renews: true },
      { click: button("Edit order 1420") },
      {
        fill: [
          [field("Customer name"), "Bo Li"],
          [field("Amount"), "75"],
        ],
      },
      { click: button("Save"), see: "Saved 1420" },
    ],
    expected: [
      'PATCH /api/orders {"ids":[1311,1041],"state":"Shipped"}',
      'PATCH /api/orders {"ids":[1420],"customer":"Bo Li","total":"75"}',
    ],
  });
