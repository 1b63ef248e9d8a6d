// Brings each page to life, and takes that back when another is swapped in.
import { Connection } from "./connection.js";
import { mountConnection } from "./connection-view.js";
import { mountCube } from "./cube-view.js";
import { offerPrompts, offerResources, offerTools } from "./docs-offers.js";
import { currentPage } from "./page.js";
import { mountPlayground } from "./playground.js";
import { offerPlayground } from "./playground-offers.js";
import { followLanguage, mountReading } from "./reading.js";
import { route, startRouter } from "./router.js";
import { mountSearch } from "./search-box.js";

let shown = new AbortController();
/** @type {ReturnType<typeof offerResources> | undefined} */
let currentResource;

const connection = new Connection((app) => {
  offerTools(app);
  offerPlayground(app);
  offerPrompts(app);
  currentResource = offerResources(app);
});

function mount() {
  shown.abort();
  shown = new AbortController();
  mountReading(shown.signal);
  mountSearch(shown.signal);
  mountConnection(connection, shown.signal);
  mountCube();
  if (currentPage() === "playground") mountPlayground(shown.signal);
  currentResource?.updated();
}

route.addEventListener("change", mount);
startRouter();
mount();
followLanguage();
connection.resume();
