// Keeps the page as the daemon draws it.

import { listen } from "./actions.js";
import { enter, request, send, socketTo } from "./daemon.js";
import { all, one } from "./feedback.js";
import { showGraph } from "./graph.js";
import { showLive } from "./live.js";
import { morph } from "./morph.js";
import { showThumbnails } from "./thumbnails.js";

const RETRY_MS = 1000;
/** What has just come or moved must not take a click that was meant for something else. */
const SETTLING_MS = 500;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const root = document.documentElement;

/** @type {WebSocket | undefined} */
let socket;
let wishes = 0;
/** The page of the latest wish, without its filters. */
let path = "";
/** @type {Record<string, string>} What the daemon last said of each part. */
const told = {};
/** @type {Record<string, string>} */
const drawn = {};
/** @type {WeakMap<Element, number>} */
const heights = new WeakMap();

function wish() {
  path = location.hash.split("?")[0];
  send(socket, { number: ++wishes, place: location.hash.slice(1, 4000), is_visible: !document.hidden });
}

/** @type {(name: string) => void} */
function drawPart(name) {
  if (drawn[name] === told[name]) return;
  drawn[name] = told[name];
  const { content } = Object.assign(document.createElement("template"), { innerHTML: told[name] });
  for (const time of all("time", content)) time.textContent = CLOCK.format(Number(time.dataset.at));
  morph(one(`#${name}`), content);
}

function settle() {
  for (const part of all("[data-settle]").filter((part) => heights.get(part) !== part.offsetTop)) {
    heights.set(part, part.offsetTop);
    const mark = String(performance.now());
    part.dataset.unsettled = mark;
    setTimeout(() => part.dataset.unsettled === mark && delete part.dataset.unsettled, SETTLING_MS);
  }
}

function draw() {
  document.title = told.title;
  if (Number(told.number) !== wishes || !told.page) return;
  const hasMoved = drawn.path !== path;
  if (hasMoved) {
    one("#page").replaceChildren();
    delete drawn.page;
    scrollTo(0, 0);
  }
  root.dataset.theme = told.theme;
  root.dataset.link = "live";
  if (hasMoved) one("#heading").textContent = told.heading;
  if (hasMoved && drawn.path !== undefined) one("#heading").focus({ preventScroll: true });
  drawn.path = path;
  for (const name of ["menu", "state", "notices", "approvals", "page"]) drawPart(name);
  settle();
  showGraph(one("#graph"));
  showLive(one("#live"));
  showThumbnails();
}

function connect() {
  socket = socketTo("stream");
  socket.onopen = wish;
  socket.onmessage = ({ data }) => {
    Object.assign(told, JSON.parse(data));
    draw();
  };
  socket.onclose = async () => {
    // A socket does not say why it was refused.
    const failure = await request("state").catch((error) => error);
    root.dataset.link = failure.code === "bad_credential" ? "locked" : "lost";
    // The side panel fetches a new link.
    if (parent !== window) parent.postMessage("ended", "*");
    else if (root.dataset.link === "lost") setTimeout(connect, RETRY_MS);
    if (root.dataset.link === "lost") return;
    one("#app").remove();
    showLive(null);
    document.title = "Locked · tabwire";
  };
}

for (const name of ["hashchange", "acted", "visibilitychange"]) addEventListener(name, wish);
one("#skip").onclick = () => one("#heading").focus();
listen();
await enter();
connect();
