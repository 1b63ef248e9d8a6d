// Copied into exported tests one by one, so none has an empty line in it.

/** @import { Download, FrameLocator, Locator, Page } from "@playwright/test" */
import { expect, test } from "@playwright/test";

/** @typedef {{ name: string, body: any }} SavedFile */

const { Buffer, process } = /** @type {any} */ (globalThis);

/** @type {(name: string) => string} */
export function required(name) {
  const value = process.env[name];
  if (value === undefined) throw new Error(`set the variable ${name}`);
  return value;
}

/** @type {(text: string) => string} */
export function inCss(text) {
  return text.replace(/[^\p{L}\p{N}]/gu, (sign) => `\\${sign.codePointAt(0)?.toString(16)} `);
}

/** @type {(text: string) => string} */
export function inUrl(text) {
  if (/^\.\.?$/.test(text)) throw new Error(`${text} cannot stand in an address`);
  return encodeURIComponent(text);
}

/** @type {(text: string, isInString: boolean) => string} */
export function inXPath(text, isInString) {
  if ((isInString ? /["']/ : /[^\p{L}\p{N}]/u).test(text)) throw new Error("a value cannot stand in its XPath");
  return text;
}

/** @type {(text: string) => string} */
export function inPattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/** @type {(text: string) => string} */
export function onlyText(text) {
  if (!text.trim()) throw new Error("a text to look for is empty");
  return /^(css=|xpath=|\/.+\/[dgimsuvy]*$)/s.test(text) ? `/${inPattern(text)}/i` : text;
}

/** @type {(root: Page | FrameLocator | Locator, text: string) => Locator} */
export function ownText(root, text) {
  return root.locator(`text=${JSON.stringify(text)}`).filter({ visible: true });
}

/** @type {(root: Locator, text: string) => Locator} */
export function wordsIn(root, text) {
  // Playwright joins texts that stand side by side, which a flow may have noted one by one.
  return ownText(root, text).or(root.getByText(wholeWords(text)).filter({ visible: true }));
}

/** @type {(root: Page | FrameLocator | Locator, name: string, exact: boolean) => Locator} */
export function named(root, name, exact) {
  return root.getByText(name, { exact }).or(root.getByLabel(name, { exact })).filter({ visible: true });
}

/** @type {(root: Page | FrameLocator, title: string) => Locator} */
export function dialogTitled(root, title) {
  const [text, exact] = [title.replace(/…$/, ""), title.length < 199];
  const wanted = exact ? title : text;
  const dialogs = root.locator("dialog, [role=dialog], [role=alertdialog]");
  const byName = dialogs.and(root.getByLabel(wanted, { exact }).or(root.getByTitle(wanted, { exact })));
  return byName.or(dialogs.filter({ has: root.getByText(wanted, { exact }).or(ownText(root, title)) }));
}

/** @type {(value: string) => boolean} */
export function isOn(value) {
  return !/^(false|off|no|unchecked|0)$/i.test(value.trim());
}

/** @type {(value: string) => string[]} */
export function choicesIn(value) {
  return /^\[".*"\]$/s.test(value) ? JSON.parse(value) : [value];
}

/** @type {(field: Locator, value: string) => Promise<void>} */
export async function typeInto(field, value) {
  // A mask moves the caret a moment after each change.
  await field.focus();
  await settled(field.page());
  await field.press("ControlOrMeta+a");
  await field.press("Backspace");
  await settled(field.page());
  await field.pressSequentially(value);
}

/** @type {(page: Page) => Promise<void>} */
export async function followWork(page) {
  await page.context().addInitScript(`{
    const pending = (window.pendingWork = new Set());
    const { setTimeout, clearTimeout, fetch } = window;
    window.setTimeout = (task, delay, ...rest) => {
      const id = setTimeout(task, delay, ...rest);
      if (!(delay > 1000)) pending.add(id), setTimeout(() => pending.delete(id), delay);
      return id;
    };
    window.clearTimeout = (id) => void (pending.delete(id), clearTimeout(id));
    window.fetch = (...args) => (pending.add(args), fetch(...args).finally(() => pending.delete(args)));
  }`);
}

/** @type {(page: Page) => Promise<void>} */
export async function settled(page) {
  // Some pages never rest, which is no failure.
  await page.waitForFunction("!window.pendingWork?.size", null, { timeout: 2000 }).catch(() => {});
}

/** @type {(editor: Locator, value: string) => Promise<void>} */
export async function writeIn(editor, value) {
  await editor.press("ControlOrMeta+a");
  await (value ? editor.page().keyboard.insertText(value) : editor.press("Backspace"));
}

/** @type {(firstBox: Locator, code: string) => Promise<void>} */
export async function typeCode(firstBox, code) {
  await firstBox.focus();
  await firstBox.page().keyboard.type(code.replace(/[\s-]/g, ""));
}

/** @type {(field: Locator, value: string, takesTyping: boolean) => Promise<void>} */
export async function choose(field, value, takesTyping) {
  const frame = (await (await field.elementHandle())?.ownerFrame()) ?? field.page();
  for (const name of choicesIn(value)) {
    const option = frame.getByRole("option", { name, exact: true });
    const item = option.or(frame.getByRole("menuitem", { name, exact: true })).and(frame.locator(":not(option)"));
    if (takesTyping) await field.fill(name);
    else if (!(await item.isVisible())) await field.click();
    await item.click();
  }
}

/** @type {(toggle: Locator, checked: boolean) => Promise<void>} */
export async function setSwitch(toggle, checked) {
  const state = () =>
    toggle.evaluate((element) => element.matches(":checked, [aria-checked=true], [aria-pressed=true]"));
  if ((await state()) !== checked) await toggle.dispatchEvent("click");
  await expect.poll(state).toBe(checked);
}

/** @type {(slider: Locator, value: number) => Promise<void>} */
export async function slide(slider, value) {
  const now = async () => Number(await slider.getAttribute("aria-valuenow"));
  const sign = Math.sign(value - (await now()));
  while (sign * (value - (await now())) > 0) await slider.press(sign > 0 ? "ArrowUp" : "ArrowDown");
  expect(await now()).toBe(value);
}

/** @type {(field: Locator) => Promise<void>} */
export async function submitFrom(field) {
  await field.locator("xpath=ancestor::form").locator("[type=submit], button:not([type])").first().click();
}

/** @type {(source: Locator, destination: Locator, start?: number[] | null, end?: number[] | null) => Promise<void>} */
export async function drag(source, destination, start, end) {
  const { mouse } = source.page();
  await source.hover(start ? { position: { x: start[0], y: start[1] } } : {});
  const [from, to] = [await source.boundingBox(), await destination.boundingBox()];
  if (!from || !to) throw new Error("the drag's ends are not visible");
  // A list gives up an item's place only once the pointer is past its middle.
  const past = [
    Math.sign(to.x - from.x) * Math.min(to.width / 4, 10),
    Math.sign(to.y - from.y) * Math.min(to.height / 4, 10),
  ];
  const [x, y] = end ?? [to.width / 2 + past[0], to.height / 2 + past[1]];
  await mouse.down();
  await mouse.move(to.x + x, to.y + y, { steps: 5 });
  await source.evaluate(() =>
    Promise.allSettled(
      document
        .getAnimations()
        .filter((one) => one instanceof CSSTransition)
        .map((one) => one.finished),
    ),
  );
  await mouse.move(to.x + x, to.y + y);
  await mouse.up();
}

/** @type {(target: Locator, paths: string[]) => Promise<void>} */
export async function upload(target, paths) {
  if (await target.evaluate((element) => element.matches("input[type=file]"))) return target.setInputFiles(paths);
  const [chooser] = await Promise.all([target.page().waitForEvent("filechooser"), target.click()]);
  await chooser.setFiles(paths);
}

/** @type {(target: Locator, direction: string, pixels: number | null) => Promise<void>} */
export async function scroll(target, direction, pixels) {
  await target.hover();
  await turnWheel(target.page(), direction, pixels);
}

/** @type {(page: Page, direction: string, pixels: number | null) => Promise<void>} */
export async function turnWheel(page, direction, pixels) {
  const distance = (/up|left|top/.test(direction) ? -1 : 1) * (/top|bottom/.test(direction) ? 1e7 : (pixels ?? 300));
  await (/left|right/.test(direction) ? page.mouse.wheel(distance, 0) : page.mouse.wheel(0, distance));
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
}

/** @type {(target: Locator, direction: string, text: string) => Promise<void>} */
export async function scrollUntil(target, direction, text) {
  await target.hover();
  const way = direction.replace("top", "up").replace("bottom", "down");
  while (!(await shows(target.page(), text))) await turnWheel(target.page(), way, null);
}

/** @type {(holds: () => boolean | Promise<boolean>, timeout: number) => Promise<void>} */
export async function until(holds, timeout) {
  await expect.poll(holds, { timeout, intervals: [20] }).toBe(true);
}

/** @type {(text: string) => RegExp} */
export function wholeWords(text) {
  const words = text.trim();
  const body = words.replace(/\s+|[^\p{L}\p{N}]/gu, (sign) =>
    sign.trim() ? `\\u{${sign.codePointAt(0)?.toString(16)}}` : "\\s+",
  );
  const before = /^[\p{L}\p{N}]/u.test(words) ? "(?<![\\p{L}\\p{N}]|\\d[.,](?=\\d))" : "";
  const after = /[\p{L}\p{N}]$/u.test(words) ? "(?![\\p{L}\\p{N}]|(?<=\\d)[.,]\\d)" : "";
  return new RegExp(before + body + after, "iu");
}

/** @type {(page: Page, query: string, isStated?: boolean) => Promise<boolean>} */
export async function shows(page, query, isStated) {
  // What a page states is whole words, and not what a field was given.
  const [, source, flags] = query.match(/^\/(.+)\/([dgimsuvy]*)$/s) ?? [];
  const plain = isStated ? wholeWords(query) : new RegExp(inPattern(query), "i");
  const pattern = source ? new RegExp(source, flags) : plain;
  for (const frame of page.frames()) {
    const holders = frame.locator(
      isStated ? ":not(:read-write, select, option, [role=combobox], [role=combobox] *)" : "*",
    );
    const found = /^(css|xpath)=/.test(query)
      ? frame.locator(query)
      : frame.getByText(pattern).and(holders).or(frame.getByLabel(pattern));
    if (
      await found
        .filter({ visible: true })
        .count()
        .catch(() => 0)
    )
      return true;
    const fields = frame.locator(`:is(input, textarea)${isStated ? "[readonly]" : ""}:visible`);
    const values = await fields.evaluateAll((all) => all.map((field) => Reflect.get(field, "value"))).catch(() => []);
    if (values.some((value) => value.match(pattern))) return true;
  }
  return false;
}

/** @type {(pattern: string, text: string) => boolean} */
export function fits(pattern, text) {
  return new RegExp(pattern.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replaceAll("*", ".*")).test(text);
}

/** @type {(page: Page, pattern: string) => Promise<boolean>} */
export async function hasRequested(page, pattern) {
  const request = (await page.requests()).findLast((request) => fits(pattern, `${request.method()} ${request.url()}`));
  return Boolean(await request?.response());
}

/** @type {(page: Page, answers: { accept: boolean, text?: string, message?: string }[]) => void} */
export function answerDialogs(page, [answer, ...later]) {
  page.once("dialog", async (dialog) => {
    if (later.length) answerDialogs(page, later);
    const isExpected = (answer.message ?? dialog.message()) === dialog.message();
    await (answer.accept && isExpected ? dialog.accept(answer.text ?? dialog.defaultValue()) : dialog.dismiss());
    expect(dialog.message()).toBe(answer.message ?? dialog.message());
  });
}

/** @type {(...known: Page[]) => Promise<Page>} */
export async function popupBeside(...known) {
  const context = known[0].context();
  return context.pages().findLast((page) => !known.includes(page)) ?? context.waitForEvent("page");
}

/** @type {(page: Page, items: string, fields: Record<string, string> | null, limit: number | null) => Promise<object[]>} */
export async function extract(page, items, fields, limit) {
  const records = [];
  for (const item of (await page.locator(items).all()).slice(0, limit ?? 100)) {
    const record = new Map();
    for (const [name, field] of Object.entries(fields ?? { text: "" })) {
      const [, selector, attribute] = field.match(/^(.*?)(?:@([\w:-]+))?$/s) ?? [];
      const part = selector.trim() ? item.locator(selector).first() : item;
      record.set(
        name,
        (await part.count()) ? await (attribute ? part.getAttribute(attribute) : part.innerText()) : null,
      );
    }
    records.push(Object.fromEntries(record));
  }
  return records;
}

/** @type {(target: Locator, script: string, params: unknown) => Promise<unknown>} */
export function runScript(target, script, params) {
  const run = `(element, [script${params ? ", params" : ""}]) => eval(/\\bawait\\b/.test(script) ? "(async () => (" + script + "))()" : script)`;
  return target.evaluate(new Function(`return ${run}`)(), [script, params]);
}

/** @type {(label: string, file: SavedFile, path?: string) => Promise<void>} */
export async function keepFile(label, { name, body }, path = `${test.info().outputPath()}/`) {
  const files = await import(/** @type {string} */ ("node:fs/promises"));
  const isFolder = /[\\/]$/.test(path) || (await files.stat(path).catch(() => {}))?.isDirectory();
  const file = isFolder ? `${path}/${name.replace(/[\\/]|^\./g, "_") || "download"}` : path;
  await files.mkdir(file.replace(/[^\\/]*$/, "") || ".", { recursive: true });
  await files.writeFile(file, body);
  await test.info().attach(label, { path: file });
}

/** @type {(page: Page) => Download[]} */
export function followDownloads(page) {
  const downloads = Array.of();
  page.on("download", (download) => downloads.push(download));
  page.context().on("page", (other) => other.on("download", (download) => downloads.push(download)));
  return downloads;
}

/** @type {(downloads: Download[], part: string, timeout: number) => Promise<SavedFile>} */
export async function downloaded(downloads, part, timeout) {
  const newest = () => downloads.findLastIndex((one) => `${one.url()}\n${one.suggestedFilename()}`.includes(part));
  await until(() => newest() >= 0, timeout);
  const [download] = downloads.splice(newest(), 1);
  const files = await import(/** @type {string} */ ("node:fs/promises"));
  return { name: download.suggestedFilename(), body: await files.readFile(await download.path()) };
}

/** @type {(page: Page, url: string) => Promise<SavedFile>} */
export async function fetchFile(page, url) {
  if (/^(blob|data):/.test(url)) {
    const bytes = await page.evaluate(async (url) => new Uint8Array(await (await fetch(url)).arrayBuffer()), url);
    return { name: "download", body: Buffer.from(bytes) };
  }
  const response = await page.request.get(url, { failOnStatusCode: true });
  const given = response.headers()["content-disposition"]?.match(/filename="?([^";]+)/)?.[1];
  return { name: given ?? new URL(url).pathname.replace(/.*\//, ""), body: await response.body() };
}

/** @type {(target: Locator) => Promise<SavedFile>} */
export async function mediaOf(target) {
  const url = await target.evaluate((outer) =>
    [outer, ...outer.querySelectorAll("*")]
      .map((one) => {
        if (one instanceof HTMLImageElement || one instanceof HTMLMediaElement) return one.currentSrc || one.src;
        if (one instanceof HTMLCanvasElement) return one.toDataURL();
        return one instanceof HTMLAnchorElement ? one.href : getComputedStyle(one).backgroundImage.split('"')[1];
      })
      .find(Boolean),
  );
  if (!url) throw new Error("the target is no image, video, audio or link");
  return fetchFile(target.page(), url);
}
