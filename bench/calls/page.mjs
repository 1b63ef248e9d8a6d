// The page that single calls are timed on, in two sizes. Each action on it says how often it has happened.
import { appPage, startSite } from "../site.mjs";

/** How much there is of each thing. `printed` is the rows of a page that is pictured or printed whole. */
export const SIZES = {
  small: { rows: 20, printed: 20, fields: 2, letters: 10, entries: 10, functions: 20, bytes: 1000, tabs: 1, steps: 2 },
  large: {
    rows: 1000,
    printed: 200,
    fields: 20,
    letters: 200,
    entries: 200,
    functions: 5000,
    bytes: 5e6,
    tabs: 8,
    steps: 20,
  },
};

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

const controls = ({ fields }) => `<link rel=stylesheet href=app.css>
  <p id=out>Ready</p><p><button id=go>Go</button> <button id=tip>Tip</button> <button id=ask>Confirm</button>
  <button id=card draggable=true>Card</button> <button id=bin>Bin</button>
  <a id=report href=report.bin download>Report</a> <label>Attachment <input id=file type=file></label>
  <label>Note <input id=note></label> <img src="data:," width=9 height=9>
  <form>${times(fields, (at) => `<label>Field ${at} <input size=5></label>`).join(" ")}</form><script src=app.js></script>`;

const script = ({ functions, entries }) => `const counts = {};
function say(what) {
  out.textContent = what + " " + (counts[what] = (counts[what] ?? 0) + 1) + " times";
}
go.onclick = () => say("Clicked");
tip.onmouseenter = () => say("Hovered");
ask.onclick = () => confirm("Sure?") && say("Confirmed");
card.ondragstart = (event) => event.dataTransfer.setData("text/plain", "card");
bin.ondragover = (event) => event.preventDefault();
bin.ondrop = (event) => (event.preventDefault(), say("Dropped"));
file.onchange = async () => say("Read " + (await file.files[0].arrayBuffer()).byteLength + " bytes");
note.onkeydown = ({ key }) => void (key === "Enter" && say("Entered"));
class Parcel {}
const parcels = Array.from({ length: ${functions * 20} }, () => new Parcel());
function crunch() {
  for (const until = Date.now() + 60; Date.now() < until; ) for (let turn = 0; turn < 1e5; turn++) counts.turn = turn;
}
const word = (n) => (n * 2654435761 % 2 ** 32).toString(26).replace(/\\d/g, (digit) => "qrstuvwxyz"[digit]);
async function work() {
  for (let n = 0; n < ${entries}; n++) {
    console.log("Loaded " + word(n + 1));
    localStorage["item-" + n] = word(n + 1);
    if (n < 100) document.cookie = "pref" + n + "=" + word(n + 1);
  }
  await Promise.all(Array.from({ length: ${entries} }, (_, n) => fetch("api/" + word(n + 1)).then((reply) => reply.text())));
  await fetch("api/stock").then((reply) => reply.text());
  console.error("Stock is negative");
}
${times(functions, (at) => `function unused${at}(order) { return order.total * ${at}; }`).join("\n")}`;

const APP = `<h1>App</h1><script type=module>
  const query = new URLSearchParams(location.search);
  const app = new (await import(query.get("library"))).Tabwire({ appId: "bench" });
  app.resource({ uri: "notes://all", name: "notes", handler: () => "note ".repeat(query.get("count")) + "end" });
  app.tool({ name: "repeat", description: "Repeat a word", inputSchema: { type: "object" }, handler: () => "" });
  app.connect();</script>`;

const FILES = {
  "": (size, query) =>
    appPage(controls(size), Number(query.get("rows") ?? size.rows)).replace(
      "<h1>Orders",
      `<h1>Visit ${Number(query.get("visit"))} of orders`,
    ),
  "app.js": script,
  "app.css": ({ functions }) =>
    `#go { color: rgb(1, 2, 3) }\n${times(functions, (at) => `.unused${at} { top: ${at}px }`).join("\n")}`,
  "worker.js": () => "",
  "report.bin": ({ bytes }) => Buffer.alloc(bytes, "report "),
  "api/stock": ({ entries }) => JSON.stringify({ warehouse: "Tromso", counts: times(entries * 5, (at) => at) }),
  app: () => APP,
};

/** Each size has a folder, such as /small/. */
export const startPages = () =>
  startSite(undefined, ({ pathname, searchParams }, _, response) => {
    if (pathname === "/favicon.ico") return "";
    const [, size, file] = pathname.match(/^\/(small|large)\/(.*)/) ?? [];
    if (file?.startsWith("api/")) response.setHeader("content-type", "application/json");
    if (file === "report.bin") response.setHeader("content-type", "application/octet-stream");
    return size && (FILES[file]?.(SIZES[size], searchParams) ?? "{}");
  });
