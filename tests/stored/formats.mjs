// Each stored file, with a use of the product that shows its content.
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { WebSocket } from "ws";
import { call } from "../agent/model.mjs";
import { HandPage } from "../support/app.mjs";
import { EXTENSION } from "../support/browser.mjs";
import { SHOWS_USER } from "../support/profiles.mjs";

const soon = () => ({ signal: AbortSignal.timeout(30_000) });
const sh = (script) => (w) => w.sh(script);
const stored = (w, name) => JSON.parse(w.read(`tabwire/state/${name}`));
const ADMIN = "twa_6da08af4097e426f994bdc8ee0fe85ff";
const READER = "tw_ca976284a7964bd29ac3359909c9628f";

async function socketTo(w, path, options, message) {
  await w.sh("tabwire browsers");
  const socket = new WebSocket(`ws://127.0.0.1:${w.port}${path}`, options);
  await once(socket, "open", soon());
  socket.send(JSON.stringify(message));
  return String((await once(socket, "message", soon()).finally(() => socket.close()))[0]);
}

/** The dashboard's text at one place. */
export const dashboard = (w, place) =>
  socketTo(
    w,
    "/dashboard/stream",
    { headers: { authorization: `Bearer ${ADMIN}` } },
    { number: 1, place, is_visible: true },
  );

/** What a task on the site tells its model at first, and what `tabwire run` prints. */
export async function briefing(w, flags = "") {
  w.model.play(call("give_up", { reason: "Enough" }));
  const said = await w.sh(`tabwire run Look --url ${w.site.page("Mugs")} ${flags}`);
  return `${w.model.requests[0]?.text}\n${said}`;
}

async function tokens(w) {
  const listed = await w.sh("tabwire tokens");
  const agent = await w.home.connectTo(`http://127.0.0.1:${w.port}/t/${READER}/mcp`);
  return `${listed}${await agent.ok("tabs")}`;
}

async function pairing(w) {
  const name = createHmac("sha256", stored(w, "browsers.json").browsers[0].key).update("name").digest("hex");
  const answer = await socketTo(w, "/extension", { origin: EXTENSION }, { name, nonce: "1" });
  return answer + (await w.sh("tabwire browsers; tabwire sites"));
}

async function apps(w) {
  await w.sh("tabwire apps");
  const page = await HandPage.open(w.port, "https://other.example");
  return (await page.register({ name: "add" }).finally(() => page.close())).name;
}

async function secrets(w) {
  const tool = `site = "${w.site.origin()}"\n[tools.echo]\nrun = "direct"\nurl = "/{{secret:pin}}"`;
  // The only site that a test may reach gets the values of another.
  return w
    .sh(`tabwire secret list; sed -i 's/intranet.example/${w.host}/g' tabwire/state/secrets.json
    echo '${tool}' > tabwire/tools/own.toml; tabwire call own_echo >/dev/null 2>&1`)
    .then((said) => said + w.site.hits);
}

/** Any command that starts the daemon. */
const DAEMON = "tabwire browsers";

/** `shows` gives a text that fits `content`. The script `refuses` meets a file of a newer format. */
export const FORMATS = [
  {
    file: "tabwire/config.toml",
    shows: sh("tabwire call browser_domains"),
    content: /but not xn--bcher-kva.example, tracker.example\n/,
    refuses: DAEMON,
  },
  {
    file: "tabwire/tools/shop.toml",
    shows: sh("tabwire tools shop_find_orders; tabwire http list"),
    content: /^Find orders\..*customer=….*GET https:\/\/shop.example\/api\/orders\?customer=\{\{args:customer\}\}/s,
    refuses: "tabwire http disable shop",
  },
  {
    file: "export.json",
    shows: sh(
      "rm -r tabwire/tools; tabwire http import export.json && tabwire http export | diff - export.json && echo same",
    ),
    content: /^imported shop_find_orders .*\nsame\n$/,
    refuses: "tabwire http import export.json --overwrite",
  },
  {
    file: "tabwire/flows/order.toml",
    shows: sh("tabwire flow show order"),
    content: /customer="Ada".*Order a mug.*page\/0.*"Name" = "\{\{customer\}\}".*click button "Order".*text="Ordered"/s,
    refuses: "tabwire flow approve order",
  },
  {
    file: "tabwire/guides/127.0.0.1.md",
    shows: briefing,
    content: /guide to 127.0.0.1:\n# Tips\n\nSearch for “café” first/,
  },
  {
    file: "tabwire/state/apps.json",
    shows: apps,
    content: /^hand2__add$/,
    refuses: DAEMON,
  },
  {
    file: "tabwire/state/browsers.json",
    shows: pairing,
    content: /"proof":.*work, away, 0 shared tabs, default\n.*127.0.0.1:\d+ in work\n/s,
    refuses: DAEMON,
  },
  {
    file: "tabwire/state/dashboard.json",
    shows: (w) => dashboard(w, "tools"),
    content: /browser_click/,
    refuses: "tabwire dashboard --revoke-token",
  },
  {
    file: "tabwire/state/flows.json",
    shows: sh("tabwire tools"),
    content: /^flow_order +Run the saved flow/m,
    refuses: "tabwire flow revoke order",
  },
  {
    file: "tabwire/state/ids.json",
    shows: (w) => w.sh(`tabwire call navigate url=${w.site.page("<button>Go</button>")}`),
    content: /^t7 .*\n\[e2001 button "Go"\]/m,
    refuses: DAEMON,
  },
  {
    file: "tabwire/state/packages/axe/receipt.json",
    shows: sh("tabwire devtools status"),
    content: /^axe-core 4.14.1 is in /m,
  },
  {
    file: "tabwire/state/port.json",
    shows: async (w) => (await w.sh("tabwire url")).replace(w.port, "SAME"),
    content: /^http:\/\/127.0.0.1:SAME\//,
    refuses: DAEMON,
  },
  {
    file: "tabwire/state/profile-sites.json",
    shows: sh("tabwire sites"),
    content: /^127.0.0.1:\d+ in bank, with scripts$/m,
    refuses: DAEMON,
  },
  {
    file: "tabwire/state/secrets.json",
    shows: secrets,
    content: /^intranet.example pin\nshop.example password\n127.0.0.1\/4711$/,
    refuses: "echo new | tabwire secret set shop.example key",
  },
  {
    file: "tabwire/state/setup.json",
    shows: sh("tabwire setup --undo --yes; cat .cursor/mcp.json; ls -A profile-0"),
    content: /user-data-dir: removed .*"command": "earlier" ?\} \} \}\n$/s,
    refuses: "tabwire setup --yes",
  },
  {
    file: "tabwire/state/sign-ins/ada.json",
    shows: (w) =>
      w.sh(`tabwire call session name=later state=ada url=${w.site.page(SHOWS_USER)}; tabwire call wait "text=as ada"`),
    content: /as ada and ada/,
  },
  {
    file: "tabwire/state/task-notes.json",
    shows: briefing,
    content: /127.0.0.1:\d+: "Prices are in the last line"/,
    refuses: "tabwire run Look",
  },
  {
    file: "tabwire/state/tasks/0d185ea355/task.json",
    shows: (w) => dashboard(w, "task/0d185ea355"),
    content: /^(?=.*Find the price of the blue mug)(?=.*The blue mug costs 12.50 EUR)(?=.*noted for)/s,
  },
  {
    file: "tabwire/state/tokens.json",
    shows: tokens,
    content: /^reader: browser tools, read-only, no roots\n.*no tabs/s,
    refuses: DAEMON,
  },
  {
    file: "tabwire/state/work.json",
    shows: sh("tabwire call browser_domains --agent sample; tabwire call session --agent sample"),
    content: /your new tabs: all domains but not ads.example\n.*j1003 "Orders"/s,
    refuses: DAEMON,
  },
];
