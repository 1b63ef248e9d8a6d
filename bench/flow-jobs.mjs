// The jobs that flows are tried on: each widget task, and a job in the Django admin.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { freePorts, ROOT } from "../tests/support/site.mjs";
import { eventually, refOf } from "../tests/support/tabwire.mjs";
import { SERVERS } from "./servers.mjs";
import { startSite } from "./site.mjs";
import { play } from "./tasks.mjs";

const WIDGETS = join(import.meta.dirname, "widgets");
const PYTHON = join(ROOT, "target/django/bin/python");
const PASSWORDS = ["correct horse 7", "lovelace-1815"];

/** For each page: its parameters, each with the recorded value and another, and the answer that the others give. */
const VARIED = {
  select2: [{ search: ["port", "nor"], country: ["Portugal", "Norway"] }, "NO"],
  "tom-select": [{ known: ["photo", "weld"], added: ["Beekeeping", "Juggling"] }, "Cooking,Welding,Juggling"],
  flatpickr: [{ month: ["April", "June"], day: ["18", "20"] }, "2024-06-20"],
  quill: [{ comment: ["Looks good to me", "Needs a test"] }, "**Needs a test**"],
  tinymce: [{ text: ["Spring sale starts Monday", "Closed on Friday"] }, "<p><em>Closed on Friday</em></p>"],
  monaco: [{ script: ["print(max(3, 5))", "print(min(8, 2))"] }, "print(min(8, 2))"],
  shoelace: [{ name: ["Ada Byron", "Bo Li"], team: ["Customer support", "Finance"] }, "Bo Li|finance|true"],
  "ag-grid": [
    { region: ["West", "East"], order: ["ORD-1331", "ORD-1202"] },
    "sort=total:asc rows=100 selected=ORD-1202",
  ],
  sortable: [{ item: ["Run tests", "Publish packages"] }, "publish,notes,tag,tests,announce"],
  nouislider: [{ most: [250, 320] }, "100-320"],
  dropzone: [{ file: ["note.txt", "other.txt"] }, "other.txt:5"],
  "jquery-ui-menu": [{ product: ["Headphones", "Speakers"] }, "Speakers"],
  bootstrap: [{ choice: ["Yes, archive it", "Cancel"] }, "cancelled"],
  imask: [{ phone: ["4155550132", "6465550199"] }, "(646) 555-0199|6465550199"],
  mui: [
    { search: ["mar", "yu"], who: ["Marta Lind", "Yuki Tanaka"], level: ["Urgent", "Low"] },
    "Yuki Tanaka|Low|created",
  ],
  "swagger-ui": [{ author: ["Austen", "Woolf"] }, "200 ?author=Woolf"],
};
const ANSWERS_IN_ANOTHER_ORDER = { sortable: "announce,tests,tag,notes,publish" };

const column = (params, at) => Object.fromEntries(Object.entries(params).map(([name, both]) => [name, both[at]]));

/** Gives each element one more class, which comes first. */
const RECLASS = `<script>new MutationObserver((changes) => {
  for (const node of changes.flatMap(({ addedNodes }) => [...addedNodes]).filter((node) => node.querySelectorAll))
    for (const one of [node, ...node.querySelectorAll("*")].filter((one) => !/^x\\d/.test(one.classList[0])))
      one.setAttribute("class", \`x\${Math.floor(Math.random() * 1e6)} \${one.getAttribute("class") ?? ""}\`.trim());
}).observe(document, { childList: true, subtree: true })</script>`;
const DECOYS = "<p><button>Help</button> <a href=#top>Top</a> <label>Feedback <input></label></p>";

/** The page with other ids and classes, its lists the other way round, and more controls before its own. */
function redesign(text, isPage) {
  const reclassed = text.replace(/\b(select2|ql|flatpickr|noUi|dz)-(?=[a-z])/g, "$1x-");
  if (!isPage) return reclassed;
  const ids = [...text.matchAll(/ id="([\w-]+)"/g)].map(([, id]) => id).join("|");
  const backwards = (item) => (run) => run.match(item).reverse().join("");
  return reclassed
    .replace(
      new RegExp(`(?<=(?:id|for|labelledby)="|"#|(?:ById|tinymce.get)\\("|\\[(?:"\\w+", )*")(${ids})(?=")`, "g"),
      "new-$1",
    )
    .replace(/(<(sl-)?option\b[^>]*>[^<]+<\/(sl-)?option>\s*)+/g, backwards(/<[^/].*?<\/.*?>/g))
    .replace(/(<li[^>]*>(<\w+[^>]*>)?[^<]+(<\/\w+>)?<\/li>\s*)+/g, backwards(/<li.*?<\/li>/g))
    .replace(/codes\.map|options: people|"Urgent"\]/g, (list) => list.replace(/codes|people|\]/, "$&.toReversed()"))
    .replace("<body>", `<body>${RECLASS}${DECOYS}`);
}

/** Passes requests on to `port`. While `isChanged` is set, `change` rewrites pages, scripts and style sheets. */
async function startFront(port, change) {
  const front = { isChanged: false };
  const server = createServer((incoming, response) => {
    const { method, url: path, headers } = incoming;
    const passed = request({ host: "127.0.0.1", port, method, path, headers }, async (reply) => {
      const [body, type] = [await buffer(reply), reply.headers["content-type"] ?? ""];
      const isText = front.isChanged && /html|css|javascript/.test(type);
      const { "content-length": _, "transfer-encoding": __, ...kept } = reply.headers;
      response.writeHead(reply.statusCode, kept).end(isText ? change(body.toString(), type.includes("html")) : body);
    });
    incoming.pipe(passed.on("error", () => response.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return Object.assign(front, { origin: `http://127.0.0.1:${server.address().port}`, close });
}

/**
 * A job's `record` does it through an agent. After a run with `others`, `probe` is `answer` in the page, or
 * `changedAnswer` behind a changed `front`. `reset` is a statement that undoes it. `removeTarget` takes away the
 * target of the step `lastAction`.
 */
export async function widgetJobs(home) {
  const site = await startSite([WIDGETS]);
  const front = await startFront(new URL(site.url("/")).port, redesign);
  writeFileSync(join(home.folder, "other.txt"), "other");
  const through = (agent, more) =>
    Object.assign(new SERVERS.tabwire(), { folder: home.folder, call: (tool, args) => agent.ok(tool, args) }, more);
  const jobs = JSON.parse(readFileSync(join(WIDGETS, "tasks.json"), "utf8")).map(({ page, steps }) => {
    const name = page.replace(".html", "");
    const [params, answer] = VARIED[name];
    return {
      name,
      front,
      recorded: column(params, 0),
      others: column(params, 1),
      probe: "answer()",
      answer,
      changedAnswer: ANSWERS_IN_ANOTHER_ORDER[name] ?? answer,
      async record(agent) {
        await agent.ok("navigate", { url: `${front.origin}/pages/${page}` });
        await eventually(async () => /^t\d+ "ready"/m.test(await agent.ok("snapshot")));
        await play(through(agent), steps, WIDGETS);
      },
      lastAction: steps.length + 1,
      removeTarget(agent) {
        const remove = ({ ref }) => agent.ok("evaluate", { script: "element.remove()", target: ref });
        const removing = { click: remove, drag: remove, upload: remove, fill: ([field]) => remove(field) };
        return play(through(agent, removing), steps.slice(-1), WIDGETS);
      },
    };
  });
  return { jobs, close: () => [site, front].map((server) => server.close()) };
}

const REORDER_ADMIN = `<script>for (const list of document.querySelectorAll("#changelist-filter, #changelist-filter ul, tbody, .submit-row"))
  list.append(...[...list.children].reverse())</script>`;
const redesignAdmin = (text, isPage) =>
  isPage
    ? text
        .replaceAll('"id_', '"new_')
        .replace("</head>", `${RECLASS}</head>`)
        .replace("</body>", `${REORDER_ADMIN}</body>`)
    : text;

async function administer(agent, origin) {
  const fill = (fields, submit) =>
    agent.ok("fill", { fields: Object.entries(fields).map(([target, value]) => ({ target, value })), submit });
  await agent.ok("navigate", { url: `${origin}/admin/` });
  await agent.click(refOf(await fill({ Username: "root", Password: PASSWORDS[0] }, true), "Users"));
  await agent.click("Add user");
  await fill({ Username: "ada", Password: PASSWORDS[1], "Password confirmation": PASSWORDS[1] }, true);
  await fill({ "Email address": "ada@shop.example", "Staff status": "true" });
  await agent.click('button "Save"');
  await agent.click((await agent.ok("find", { query: "css=a[href*='is_active__exact=0']" })).match(/e\d+/)[0]);
  await fill({ "Select all objects on this page for an action": "true", Action: "Delete selected users" });
  await agent.click('button "Go"');
  await agent.click("Yes, I’m sure");
  await agent.click("Clear all filters");
  await agent.ok("read", { format: "tables", target: "css=#result_list" });
}

export async function djangoJob(home) {
  const options = { cwd: home.folder, env: home.env };
  const python = (...args) => execFileSync(PYTHON, args, options);
  python("-m", "django", "startproject", "shop", ".");
  // Hashing in earnest would be most of the job's time.
  const hashers = '\nPASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]';
  writeFileSync(join(home.folder, "shop/settings.py"), hashers, { flag: "a" });
  python("manage.py", "migrate");
  const seed = `from django.contrib.auth.models import User
User.objects.create_superuser("root", password="${PASSWORDS[0]}")
for name in ["temp1", "temp2", "temp3", "keeper"]: User.objects.create(username=name, is_active=name == "keeper")`;
  python("manage.py", "shell", "-c", seed);
  const files = ["seed.sqlite3", "db.sqlite3"].map((name) => join(home.folder, name));
  copyFileSync(files[1], files[0]);
  const [port] = await freePorts(1);
  const server = spawn(PYTHON, ["manage.py", "runserver", "--noreload", `127.0.0.1:${port}`], {
    ...options,
    stdio: "ignore",
  });
  await eventually(() => fetch(`http://127.0.0.1:${port}/admin/login/`).then(Boolean, () => false));
  const front = await startFront(port, redesignAdmin);
  const answer = ["grace hopper@navy.example True", "keeper - False", "root - True"];
  const job = {
    name: "django",
    front,
    recorded: { user: "ada", email: "ada@shop.example" },
    others: { user: "grace", email: "hopper@navy.example" },
    secrets: { SECRET_PASSWORD: PASSWORDS[0], SECRET_PASSWORD_2: PASSWORDS[1] },
    probe: `[...result_list.tBodies[0].rows].map(({ cells }) =>
      [cells[1].innerText, cells[2].innerText.trim() || "-", cells[5].firstChild.alt].join(" ")).sort()`,
    answer,
    changedAnswer: answer,
    reset: `process.getBuiltinModule("fs").copyFileSync(...${JSON.stringify(files)})`,
    record: (agent) => administer(agent, front.origin),
    lastAction: 11,
    removeTarget: (agent) => agent.ok("evaluate", { script: "element.remove()", target: "Yes, I’m sure" }),
  };
  return { jobs: [job], close: () => [server.kill(), front.close()] };
}

export const reset = (job) => new Function(job.reset ?? "")();

/** The variables that give an exported test the job's other values. */
export const variablesOf = ({ others, secrets }) => ({
  ...Object.fromEntries(Object.entries(others).map(([name, value]) => [`FLOW_${name.toUpperCase()}`, String(value)])),
  ...secrets,
});

export const JOB_NAMES = [...Object.keys(VARIED), "django"];
