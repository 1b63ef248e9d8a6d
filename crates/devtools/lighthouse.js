// Runs in Node.js. It reads one job from its input, and writes both reports to the files that the job names.
//
// Lighthouse gets a browser of its own on a pipe, so no debugging port is ever open.

const [{ default: lighthouse, desktopConfig }, { default: puppeteer }, { writeFile }, { json }] = await Promise.all(
  ["lighthouse", "puppeteer-core", "node:fs/promises", "node:stream/consumers"].map((name) => import(name)),
);
const { stdin, geteuid } = /** @type {any} */ (globalThis).process;
const job = await json(stdin);
// Chromium's sandbox cannot start as root; everyone else keeps its protection.
const args = [...job.launch.args, ...(geteuid?.() === 0 ? ["--no-sandbox"] : [])];
const browser = await puppeteer.launch({ ...job.launch, args, pipe: true, defaultViewport: null });
try {
  const guard = await browser.target().createCDPSession();
  guard.on("Fetch.requestPaused", (/** @type {any} */ { requestId }) =>
    guard.send("Fetch.failRequest", { requestId, errorReason: "BlockedByClient" }).catch(() => {}),
  );
  await guard.send("Fetch.enable", {
    patterns: job.barred.map((/** @type {string} */ urlPattern) => ({ urlPattern })),
  });
  const page = await browser.newPage();
  await (await page.createCDPSession()).send("Network.setCookies", { cookies: job.cookies });
  const flags = { ...job.flags, output: ["html", "json"], logLevel: "silent", enableErrorReporting: false };
  const { report } = await lighthouse(job.url, flags, job.isDesktop ? desktopConfig : undefined, page);
  await Promise.all([0, 1].map((at) => writeFile(job.files[at], report[at])));
} finally {
  await browser.close();
}

export {};
