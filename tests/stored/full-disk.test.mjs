// A limit of 0 on the size of files stands in for a full disk: files can be made and renamed, but hold nothing.
import assert from "node:assert/strict";
import { test } from "node:test";
import { filesIn, sampleHome } from "./samples.mjs";

const FULL = "ulimit -S -f 0;";
const REFUSED = /file_error: .*; make room on that disk/;

/** Each script changes a stored file. */
const CHANGES = [
  "tabwire url --name second",
  "tabwire tokens --revoke second",
  "tabwire apps allow https://third.example",
  "tabwire browsers default",
  "tabwire pair --print",
  "echo new | tabwire secret set shop.example key",
  "tabwire secret remove shop.example password",
  "tabwire dashboard --revoke-token",
  "tabwire flow revoke order",
  "tabwire call flow action=edit name=order description=Another",
  "tabwire http disable shop",
  "tabwire http import export.json --overwrite --direct",
  "tabwire setup --yes --client cursor",
  "tabwire setup --yes --undo --client cursor",
  "tabwire tls",
];

const contents = (w) =>
  Object.fromEntries(
    filesIn(w.home.root)
      .filter((file) => !/\.(lock|log)$|\/ids\.json$|\/scratch\/|^\.(cache|config|local|pki)\//.test(file))
      .map((file) => [file, w.read(file)]),
  );

async function limit(w, bytes) {
  assert.equal(await w.sh(`prlimit --pid ${(await w.home.status()).pid} --fsize=${bytes}:`), "");
}

test("on a full disk the daemon starts, each change is refused and loses nothing, and works once there is room", async (t) => {
  const w = await sampleHome(t);
  await w.sh("tabwire tls");
  assert.match(await w.sh(`${FULL} tabwire tokens`), /^reader: /);
  const { pid } = await w.home.status();
  for (const script of [...CHANGES, `tabwire sites --forget ${w.host}`]) {
    const before = contents(w);
    await limit(w, 0);
    assert.match(await w.sh(FULL + script), REFUSED, script);
    assert.deepEqual(contents(w), before, script);
    await limit(w, "unlimited");
    assert.match(await w.sh(`${script} && echo worked`), /^worked$/m, script);
    assert.notDeepEqual(contents(w), before, script);
  }
  assert.equal((await w.home.status()).pid, pid);
});

test("a PDF or a sign-in that does not fit leaves no file, and the old one whole", async (t) => {
  const w = await sampleHome(t);
  await w.sh(`tabwire call navigate url=${w.site.page("<script>localStorage.a = 1</script>Mugs")}`);
  assert.match(await w.sh("tabwire call pdf path=old.pdf"), /^saved /m);
  const before = contents(w);
  await limit(w, 100);
  for (const script of ["pdf path=old.pdf landscape=true", "pdf", "session action=save state=ada"])
    assert.match(await w.sh(`tabwire call ${script}`), REFUSED, script);
  assert.deepEqual(contents(w), before);
});

test("a daemon starts on a new port, and its agents go on, while nothing can be written, not even its log", async (t) => {
  const w = await sampleHome(t);
  assert.match(await w.sh(`rm tabwire/state/port.json; ${FULL} tabwire tokens`), /^reader: /);
  // A browser cannot start without room.
  await limit(w, "unlimited");
  const open = `tabwire call tabs action=open url=${w.site.page("<button>Go</button>")}`;
  await w.sh(open);
  await limit(w, 0);
  assert.match(await w.sh(open), /^t8 .*\n\[e\d+ button "Go"\]/m);
  assert.match(await w.sh("tabwire call browser_domains --agent sample clear=true"), /your new tabs: all domains$/m);
});
