import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { plain, suite } from "./support/tabwire.mjs";

const w = suite();
const openWith = (script) =>
  w.open(`<p><button id=go>Go</button><p id=state><p id=out></p><script>const show = () => { out.textContent = "Done" }; const busy = () => { state.textContent = "Working" };
    const get = (ms) => fetch("/slow?ms=" + ms).then((reply) => reply.text()); ${script}</script>`);

// Each shows something at once, so that only following the cause can find the outcome.
const CAUSES = {
  "two requests": "go.onclick = () => { busy(); get(150).then(() => get(150)).then(show) }",
  XMLHttpRequest:
    "go.onclick = () => { busy(); const r = new XMLHttpRequest(); r.onload = show; r.open('GET', '/slow?ms=300'); r.send() }",
  "a debounce": "go.onclick = () => { busy(); setTimeout(() => get(0).then(show), 700) }",
  "a transition":
    "go.ontransitionend = show; go.onclick = () => { busy(); go.style.cssText = 'transition: color .4s; color: red' }",
  "frame callbacks":
    "go.onclick = () => { busy(); let n = 0; (function step() { ++n < 8 ? requestAnimationFrame(step) : show() })() }",
  "a script that is loaded":
    "go.onclick = () => { busy(); document.head.append(Object.assign(document.createElement('script'), { src: '/slow?ms=300&body=show()' })) }",
  "a WebSocket":
    "const s = new WebSocket('ws://' + location.host); s.onmessage = show; go.onclick = () => { busy(); s.send('go') }",
  "a worker":
    "const k = new Worker(URL.createObjectURL(new Blob(['onmessage = () => setTimeout(() => postMessage(1), 300)']))); k.onmessage = show; go.onclick = () => { busy(); k.postMessage(1) }",
  "a timer function that the page kept":
    "const kept = window.setTimeout.bind(window); go.onclick = () => { busy(); kept(show, 400) }",
  "a request of 3 seconds": "go.onclick = () => { busy(); get(3000).then(show) }",
};
for (const [cause, script] of Object.entries(CAUSES)) {
  test(`an outcome by ${cause} is in the click's reply`, async () => {
    await openWith(script);
    assert.equal(plain(await w.agent.click("Go")), 'clicked [e button "Go"]\n+ Working\n+ Done');
  });
}

const LATE = {
  "after 3 seconds": "go.onclick = () => setTimeout(show, 3000)",
  "by another frame's timer":
    "const kept = document.head.appendChild(document.createElement('iframe')).contentWindow; go.onclick = () => kept.setTimeout(show, 1500)",
};
for (const [cause, script] of Object.entries(LATE)) {
  test(`an outcome ${cause} leads the next reply`, async () => {
    await openWith(script);
    assert.match(
      plain(await w.agent.click("Go")),
      /^clicked \[e button "Go"\]\nno change yet; the input was delivered(, but it is simulated .*)?$/,
    );
    await pause(3300);
    assert.match(await w.agent.ok("hover", { target: "Go" }), /^meanwhile: the page changed\n\+ Done\nhovered/);
    assert.doesNotMatch(await w.agent.ok("hover", { target: "Go" }), /Done/);
  });
}

test("work still running at the limit is named", async () => {
  await openWith("go.onclick = () => fetch('/slow?ms=60000', { method: 'POST' })");
  assert.match(await w.agent.click("Go"), /still loading: POST http:\S+\/slow/);
});

test("a clock, a poll and a spinner are not waited for, nor taken for an outcome", async () => {
  await openWith(`setInterval(() => { state.textContent = Date.now() }, 50); (async () => { for (;;) await get(400) })();
    state.animate({ opacity: [1, 0.5] }, { duration: 300, iterations: Infinity })`);
  assert.doesNotMatch(await w.agent.click("Go"), /still loading/);
  await w.agent.value(
    "go.onclick = () => { show(); setInterval(() => {}, 200); (function again() { setTimeout(again, 100) })() }",
  );
  const reply = await w.agent.click("Go");
  assert.match(reply, /\+ Done/);
  assert.doesNotMatch(reply, /still loading|no change yet/);
  await openWith("setInterval(() => { state.textContent = Date.now() }, 50)");
  assert.match(await w.agent.click("Go"), /no change yet/);
});

test("a message that comes and goes is reported", async () => {
  await openWith("go.onclick = () => { out.textContent = 'Copied'; setTimeout(() => { out.textContent = '' }, 600) }");
  assert.equal(plain(await w.agent.click("Go")), 'clicked [e button "Go"]\nbriefly: "Copied"');
});

test("failed requests and uncaught errors get a line each", async () => {
  await openWith("go.onclick = () => fetch('/status/500').then(() => null.x)");
  assert.match(
    await w.agent.click("Go"),
    /failed request: GET \S+\/status\/500 500\npage error: "TypeError: (Cannot read|can't access)/,
  );
});

test("F2: a large page that logs all the time costs a click only its outcome", async () => {
  await w.open(
    `<button onclick="out.append('Done')">Go</button>${"<p>Filler text".repeat(3000)}<p id=out></p><script>let n = 0; setInterval(() => console.log("tick", n++, "x".repeat(999)), 2)</script>`,
  );
  assert.equal(plain(await w.agent.click("Go")), 'clicked [e button "Go"]\n+ Done');
  assert.equal(await w.agent.ok("wait", { seconds: 0.2 }), "waited 0.2 s");
  const log = await w.agent.ok("call_tool", { name: "browser_status" });
  assert.ok(log.includes('console: log "tick') && log.length < 8000);
});

test("the hook leaves the page's own functions as they behave", async () => {
  await w.open("");
  const script = `Promise.all([setTimeout.name, /native code/.test(fetch), new XMLHttpRequest().constructor === XMLHttpRequest, WebSocket.OPEN,
    new Promise((done) => setTimeout(done, 0, "argument")), fetch("/slow").then((reply) => reply.text()), "tabwire" in window])`;
  assert.deepEqual(await w.agent.value(script), ["setTimeout", true, true, 1, "argument", "ok", false]);
});

test("waiting for text, its going, a URL, a request and an element's state", async () => {
  await openWith("");
  const later = (script) => w.agent.value(`void setTimeout(() => { ${script} }, 300)`);
  await later("show()");
  assert.match(await w.agent.ok("wait", { text: "done" }), /^waited for the text "done": .*\n\+ Done$/);
  await later("out.remove(); go.disabled = true");
  await w.agent.ok("wait", { gone: "Done" });
  await later("go.disabled = false");
  assert.match(await w.agent.ok("wait", { target: "Go", state: "enabled" }), /~ \[e\d+ button "Go"\]/);
  await later("get(10)");
  assert.match(await w.agent.ok("wait", { request: "GET */slow" }), /slow\?ms=10 200/);
  await later(`location = "${w.site.page("Arrived")}?there"`);
  assert.match(await w.agent.ok("wait", { url: "?there", state: "loaded" }), /Arrived/);
  await w.agent.fails("timeout", "wait", { text: "Never", seconds: 0.3 });
  await w.agent.fails("bad_argument", "wait", { seconds: 999 });
});

test("a cancelled call frees its tab", async () => {
  await openWith("go.onclick = show");
  await assert.rejects(w.agent.call("wait", { text: "Never", seconds: 100 }, { signal: AbortSignal.timeout(200) }));
  assert.match(await w.agent.click("Go"), /\+ Done/);
});
