// The site in a reader's browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { siteSuite } from "./support.mjs";
import { NARROW, violationsIn } from "./violations.mjs";

const site = siteSuite();

test("the language is detected, and a chosen one lasts and keeps the route", async () => {
  const page = await site.open("guides.html#debug-a-web-app", { locale: "ar-EG" });
  await page.waitForSelector("html[lang=ar][dir=rtl]");
  assert.equal(page.url(), `${site.root}ar/guides.html#debug-a-web-app`);
  await page.click("[popovertarget=siteLanguages]");
  await page.click("text=English");
  await page.waitForSelector("html[lang=en][dir=ltr]");
  assert.equal(page.url(), `${site.root}guides.html#debug-a-web-app`);
  await page.goto(site.root);
  await page.click("text=Get started");
  await page.waitForSelector("h1:text('Getting started'), h1 a:text('Getting started')");
  await page.goBack();
  await page.waitForSelector("body[data-page=index]");
  assert.equal(page.url(), site.root);
  await page.close();
});

test("the search answers in the reader's language, takes text as text, and works by keyboard", async () => {
  const page = await site.open("ja/start.html");
  await page.keyboard.press("/");
  await page.fill("#siteSearch input", "<img src=x>qqqq");
  await page.fill("#siteSearch input", "サイトをブロック");
  await page.waitForSelector("#siteSearch li:first-child a[href$='ja/guides.html#allow-or-block-sites']");
  await page.fill("#siteSearch input", "stale_ref");
  await page.keyboard.press("Enter");
  await page.waitForSelector("body[data-page=troubleshooting]");
  assert.equal(page.url(), `${site.root}ja/troubleshooting.html#error-codes`);
  assert.ok(await page.$eval("#error-codes", (heading) => heading.getBoundingClientRect().top < innerHeight / 2));
  await page.close();
});

test("each kind of page has no axe-core violation, and fits a phone", async () => {
  for (const [path, options] of [
    ["index.html", {}],
    ["ar/index.html", { ...NARROW, colorScheme: "dark" }],
    ["ja/guides.html", NARROW],
    ["page-protocol.html", {}],
    ["connect.html", { colorScheme: "dark" }],
    ["playground.html", NARROW],
  ]) {
    const page = await site.open(path, options);
    assert.deepEqual(await violationsIn(page), [], path);
    await page.close();
  }
});

test("no page threw, lacked a file or broke its own policy", () => assert.deepEqual(site.faults, []));
