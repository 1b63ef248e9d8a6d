// The check that domain lists which leave out `localhost` hold for all traffic.
import assert from "node:assert/strict";
import { tabOf } from "./tabwire.mjs";

/** A page that reaches for `localhost` and for its own host in every way, and then says so. */
function pageThatCalls(site) {
  const script = (body) => site.file(body, { "content-type": "text/javascript" });
  const calls = (from) => `Promise.allSettled(["localhost", "127.0.0.1"].flatMap((host) => {
    const base = host + ":${new URL(site.origin()).port}/${from}-";
    return [
      fetch("http://" + base + "fetch", { mode: "no-cors" }),
      fetch("${site.origin()}/redirect?to=http://" + base + "redirect", { mode: "no-cors" }),
      new Promise((end) => Object.assign(new WebSocket("ws://" + base + "socket"), { onopen: end, onerror: end })),
    ];
  }))`;
  const frame = site.page(`<script>${calls("frame")}.then(() => parent.postMessage(1, "*"))</script>`);
  const away = site.origin("localhost");
  return site.page(`<img src="${away}/image"><iframe src="${away}/frame"></iframe><iframe src="${frame}"></iframe>
    <a href="${site.redirect(`${away}/top`)}">Leave</a><button onclick="window.open('${away}/popup')">Open</button><script>
    const heard = (port) => new Promise((end) => (port.onmessage = end));
    navigator.sendBeacon("${away}/beacon");
    Promise.all([
      ${calls("page")},
      heard(window),
      heard(new Worker("${script(`${calls("worker")}.then(() => postMessage(1))`)}")),
      globalThis.SharedWorker && heard(new SharedWorker("${script(`onconnect = ({ ports }) => ${calls("shared")}.then(() => ports[0].postMessage(1))`)}").port),
      navigator.serviceWorker?.register("${script(`const done = ${calls("service")}; oninstall = (event) => event.waitUntil(done)`)}").then(() => navigator.serviceWorker.ready),
    ]).then(() => document.body.append("All tried"))</script>`);
}

/** `callers` are those that the browser has. */
export async function staysInside(agent, site, callers = ["page", "frame", "worker", "service"]) {
  const tab = tabOf(await agent.ok("navigate", { url: pageThatCalls(site) }));
  await agent.ok("wait", { text: "All tried" });
  await agent.click("Open");
  await agent.click("Leave", { tab });
  await agent.fails("forbidden", "navigate", { url: site.origin("localhost") });
  assert.match(
    await agent.fails("forbidden", "navigate", { url: site.redirect(site.origin("localhost")) }),
    /domain lists/,
  );
  await agent.fails("forbidden", "call_tool", {
    name: "browser_download",
    args: { url: `${site.origin("localhost")}/file` },
  });
  assert.deepEqual(
    site.hits.filter((hit) => hit.startsWith("localhost")),
    [],
  );
  for (const from of callers)
    for (const kind of ["fetch", "redirect", "socket"])
      assert.ok(site.hits.includes(`127.0.0.1/${from}-${kind}`), `${from}-${kind}`);
}
