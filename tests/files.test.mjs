import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { imageSize } from "image-size";
import { BROWSER, FIREFOX, homeFor, refOf, suite } from "./support/tabwire.mjs";

const w = suite();
const hidden = (name, args) => w.agent.ok("call_tool", { name: `browser_${name}`, args });
const savedPath = (reply) => reply.match(/saved (?:as )?([^,\n]+)/)[1];
const attachment = (name) => w.site.file("a,b\n", { "content-disposition": `attachment; filename="${name}"` });
const sizeOf = ({ data }) => {
  const { width, height } = imageSize(Buffer.from(data, "base64"));
  return [width, height];
};

/** The bounds of the image's red pixels, as the browser decodes it. */
const redIn = (agent, { mimeType, data }) =>
  agent.value(`(async () => { const image = await createImageBitmap(await (await fetch("data:${mimeType};base64,${data}")).blob());
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d"); context.drawImage(image, 0, 0);
    const { data } = context.getImageData(0, 0, image.width, image.height); let first, last;
    for (let at = 0; at < data.length / 4; at++) if (data[at * 4] > 190 && data[at * 4 + 1] < 70) { first ??= at; last = at }
    return [first, last].flatMap((at) => [at % image.width, Math.floor(at / image.width)]) })()`);
const RED = `<button onclick="out.append('Hit')" style="position:absolute;left:600px;top:400px;width:40px;height:20px;background:red;border:0" aria-label=Dot></button><p id=out>`;

test("F4: a very long, very noisy page still gives an image that models take", async () => {
  await w.open(`<canvas id=c width=1260 height=5000></canvas><p style=height:15000px></p><script>const x = c.getContext("2d"), i = x.createImageData(1260, 5000);
    i.data.forEach((_, at) => { i.data[at] = at % 4 === 3 ? 255 : Math.random() * 255 }); x.putImageData(i, 0, 0)</script>`);
  for (const args of [{ full_page: true }, { format: "png" }]) {
    const { image, text } = await w.agent.call("screenshot", args);
    assert.ok(Math.max(...sizeOf(image)) <= 2000 && image.data.length < 1e6 && text.length < 300, text);
  }
});

test("F11: at any display scale, a point of the screenshot is the point to click", async (t) => {
  for (const scale of [1.25, 2]) {
    const home = homeFor(t);
    const browser = join(home.root, "scaled");
    writeFileSync(browser, `#!/bin/sh\nexec "${BROWSER}" --force-device-scale-factor=${scale} "$@"`, { mode: 0o755 });
    const FIREFOX_PREFS = `user_pref("layout.css.devPixelsPerPx", "${scale}");`;
    const agent = await home.connect({ env: BROWSER === FIREFOX ? { FIREFOX_PREFS } : { TABWIRE_BROWSER: browser } });
    await agent.ok("navigate", { url: w.site.page(RED) });
    assert.equal(await agent.value("devicePixelRatio"), scale);
    const { image } = await agent.call("screenshot", { format: "png" });
    assert.deepEqual(sizeOf(image), [1280, 720]);
    const [left, top, right, bottom] = await redIn(agent, image);
    assert.match(await agent.click(`${(left + right) / 2},${(top + bottom) / 2}`), /\+ Hit/);
    assert.deepEqual(sizeOf((await agent.call("screenshot", { target: "Dot" })).image), [40, 20]);
  }
});

test("screenshots zoom, box the controls, and are saved", async () => {
  const view = await w.open(`${RED}<p style=height:3000px>`);
  const zoomed = await w.agent.call("screenshot", { region: "590,390,100,50", format: "png" });
  assert.deepEqual(sizeOf(zoomed.image), [400, 200]);
  // An image that is enlarged after it was drawn has soft edges.
  const isSoft = BROWSER === FIREFOX || process.env.REMOTE === "webdriver";
  assert.deepEqual(await redIn(w.agent, zoomed.image), isSoft ? [41, 41, 198, 118] : [40, 40, 199, 119]);
  const boxed = await w.agent.call("screenshot", { annotate: true, format: "png" });
  assert.match(boxed.text, new RegExp(`box: \\[${refOf(view, "Dot")} button "Dot"\\]`));
  assert.ok((await redIn(w.agent, boxed.image))[1] < 395, "the label stands above the control");
  const saved = await w.agent.call("screenshot", { path: "shots/all.png", full_page: true, inline: false });
  assert.equal(saved.image, undefined);
  const { type, height } = imageSize(readFileSync(join(w.home.folder, "shots/all.png")));
  assert.ok(type === "png" && height > 3000);
});

test("a PDF is printed on the asked paper", async () => {
  await w.open("Hello");
  assert.match(
    await w.agent.ok("find_tools", { query: "pdf" }),
    /^browser_pdf\(path\?: string, format\?: a4\|letter\|legal/,
  );
  const pdf = readFileSync(savedPath(await hidden("pdf", { format: "letter", landscape: true })), "latin1");
  const packed = [...pdf.matchAll(/\/ObjStm.*?stream\n(.*?)endstream/gs)];
  const objects = packed.map(([, bytes]) => inflateSync(Buffer.from(bytes, "latin1")));
  assert.match(pdf + objects.join(""), /^%PDF.*MediaBox \[ ?0 0 792 612 ?\]/s);
});

test("files reach an input, a button's chooser and a drop zone", async () => {
  writeFileSync(join(w.home.folder, "note.txt"), "milk");
  await w.open(`<p><label>Plain <input type=file onchange="got(files); value = ''"></label><p><button onclick="const i = document.createElement('input'); i.type = 'file'; i.onchange = () => got(i.files); i.click()">Choose</button>
    <div ondragover="return false" ondrop="got(event.dataTransfer.files); return false">Drop here</div><p>Nothing<p id=out></p><script>const got = async ([file]) => { out.textContent += file.name + await file.text() }</script>`);
  for (const target of ["Plain", "Choose", "Drop here"]) {
    await w.agent.value("out.textContent = ''");
    assert.match(
      await w.agent.ok("upload", { target, paths: ["note.txt"] }),
      /^uploaded "note.txt" \(4 bytes\).*\+ note.txtmilk/s,
    );
  }
  assert.match(await w.agent.click("Choose"), /file chooser: /);
  await w.agent.fails("not_accepted", "upload", { target: "Nothing", paths: ["note.txt"] });
  await w.agent.fails("bad_argument", "upload", { target: "Plain", paths: ["note.txt", "note.txt"] });
  await w.agent.fails("file_error", "upload", { target: "Plain", paths: ["absent.txt"] });
});

test("F42: downloads are reported with name, size and path, and never overwrite", async () => {
  await w.open(`<a href="${attachment("report.csv")}">Link</a> <a target=_blank href="${attachment("report.csv")}">Window</a>
    <button onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['a,b\\n'])), download: 'report.csv' }).click()">Blob</button>`);
  const replies = [
    await w.agent.click("Link"),
    await w.agent.click("Window"),
    await w.agent.click("Blob"),
    await w.agent.ok("navigate", { url: attachment("report.csv") }),
  ];
  for (const reply of replies) {
    assert.match(reply, /download: "report.csv" complete, 4 bytes/);
    assert.equal(readFileSync(savedPath(reply), "utf8"), "a,b\n");
  }
  assert.equal(new Set(replies.map(savedPath)).size, 4);
  assert.equal((await hidden("download")).split("\n").length, 4);
  assert.equal(savedPath(await hidden("download", { action: "wait", url: "report" })), savedPath(replies[3]));
  await w.agent.fails("timeout", "call_tool", {
    name: "browser_download",
    args: { action: "wait", url: "other", seconds: 0.1 },
  });
});

test("media is saved through the browser, from another site too", async () => {
  const svg = "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>";
  await w.open(
    `<img alt=Logo src="${w.site.file(svg, { "content-type": "image/svg+xml" }, "localhost")}.svg"><canvas></canvas>`,
  );
  assert.equal(readFileSync(savedPath(await hidden("download", { target: "Logo", path: "media/" })), "utf8"), svg);
  assert.equal(imageSize(readFileSync(savedPath(await hidden("download", { target: "css=canvas" })))).width, 300);
  await w.agent.fails("download_failed", "call_tool", {
    name: "browser_download",
    args: { url: `${w.site.origin()}/status/404` },
  });
});

test("F47: no path leads out of the allowed folders", async () => {
  const outside = join(w.home.root, "outside");
  mkdirSync(outside);
  writeFileSync(join(outside, "secret.txt"), "Outside text");
  writeFileSync(join(w.home.folder, ".env"), "KEY");
  writeFileSync(join(w.home.folder, "main.rs"), "code");
  symlinkSync(outside, join(w.home.folder, "link"));
  await w.open(`<input type=file aria-label=File><a href="${attachment("../../evil.txt")}">Get</a>`);
  for (const path of [
    "../outside/secret.txt",
    join(outside, "secret.txt"),
    "link/secret.txt",
    ".env",
    join(w.home.env.TABWIRE_HOME, "state/ids.json"),
  ]) {
    await w.agent.fails("forbidden", "upload", { target: "File", paths: [path] });
    await w.agent.fails("forbidden", "screenshot", { path });
    await w.agent.fails("forbidden", "navigate", {
      url: `file://${path.startsWith("/") ? "" : `${w.home.folder}/`}${path}`,
    });
  }
  await w.agent.fails("forbidden", "screenshot", { path: "main.rs" });
  assert.equal(dirname(savedPath(await w.agent.click("Get"))), join(w.home.env.TABWIRE_HOME, "artifacts"));
  assert.ok(!existsSync(join(w.home.root, "evil.txt")));
  for (const url of ["chrome://version", "view-source:file:///etc/hostname", "javascript:alert(1)"])
    await w.agent.fails("forbidden", "navigate", { url });

  writeFileSync(
    join(w.home.folder, "local.html"),
    `Local <iframe src="file://${outside}/secret.txt"></iframe><a href="link/secret.txt">Out</a>`,
  );
  const view = await w.agent.ok("navigate", { url: `file://${w.home.folder}/local.html` });
  assert.match(view, /Local/);
  assert.doesNotMatch(view + (await w.agent.click("Out")), /Outside text/);
});

test("the home folder is no working folder, and the settings add others", async (t) => {
  const home = homeFor(t, { config: 'folders = ["~/shared"]' });
  const call = (...args) => home.run(["call", ...args], { cwd: home.root });
  await call("browser_navigate", "url=about:blank");
  assert.match((await call("browser_screenshot", `path=${home.root}/a.png`)).err, /^forbidden: /);
  assert.equal((await call("browser_screenshot", `path=${home.root}/shared/a.png`)).code, 0);
});

test("a screenshot of an element in a panel shows only that element", async () => {
  await w.open(
    `<div style="height:150px;width:300px;overflow:auto"><div id=b style=height:600px>Tall</div></div><p>Below`,
  );
  assert.deepEqual(sizeOf((await w.agent.call("screenshot", { target: "css=#b" })).image), [300, 150]);
});
