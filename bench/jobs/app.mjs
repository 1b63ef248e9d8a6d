// The server of a small application, whose pages load their libraries from the widgets' packages.
import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { here } from "../servers/server.mjs";
import { startSite } from "../site.mjs";

/**
 * A job that is done once the API under /api/ has received just the `expected` requests. `answer` gives the API's JSON,
 * and `pages` has a function of the URL for each further path.
 */
export async function startApp({ pages = {}, answer = () => ({}), steps, expected }) {
  let received;
  const site = await startSite([here("jobs"), here("widgets")], async (url, request, response) => {
    if (!url.pathname.startsWith("/api/")) return pages[url.pathname]?.(url);
    const line = [request.method, url.pathname, request.headers["x-key"], await text(request)]
      .filter(Boolean)
      .join(" ");
    received.push(line);
    response.setHeader("content-type", "application/json");
    return JSON.stringify(answer(line));
  });
  function begin() {
    received = [];
    return { steps: steps(site), verify: () => assert.deepEqual(received, expected) };
  }
  return { begin, close: site.close };
}
