// Buttons and forms. The daemon writes what each does into its `data-act`, and a form adds its fields.

import { request } from "./daemon.js";
import { ask, copy, one, toast } from "./feedback.js";
import { awaitInput } from "./live.js";

/** @type {WeakMap<Element, string>} The text with which the user began to edit a file. */
const beginnings = new WeakMap();

/** @type {(form: HTMLFormElement) => Promise<Record<string, any>>} */
async function fieldsOf(form) {
  /** @type {Record<string, any>} */
  const fields = {};
  for (const field of /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name]")])) {
    const value = field.type === "checkbox" ? field.checked : ((await field.files?.[0]?.text()) ?? field.value);
    if (field.name.startsWith("args.")) fields.args = { ...fields.args, [field.name.slice(5)]: value };
    else fields[field.name] = value;
    if ("source" in field.dataset) fields.before = beginnings.get(form) ?? field.defaultValue;
  }
  return fields;
}

/** @type {(source: HTMLElement, value: unknown) => Promise<boolean>} */
async function isConfirmed(source, value) {
  const { confirm, replaces, risky = "[]", detail = "" } = source.dataset;
  if (replaces && !(await ask("Replace the list in the file?", replaces, "Replace it"))) return false;
  if (confirm) return ask(confirm, detail, source.textContent);
  return !JSON.parse(risky).includes(String(value)) || ask("Loosen this rule?", detail, "Loosen it");
}

/** @type {(source: HTMLElement, form?: HTMLFormElement) => Promise<void>} */
async function perform(source, form) {
  const isAuto = form && "auto" in form.dataset;
  if (source.ariaBusy && !isAuto) return;
  const parts = [form?.dataset.form, source.dataset.act].map((json) => JSON.parse(json ?? "{}"));
  const action = Object.assign({}, ...parts, form && (await fieldsOf(form)));
  if (!(await isConfirmed(source, action.value))) return form?.reset();
  const output = form && one("output", form);
  const show = (text = "", className = "") => output && Object.assign(output, { textContent: text, className });
  source.ariaBusy = "true";
  try {
    if (action.do === "decide") await awaitInput();
    const reply = await (await request("act", JSON.stringify(action))).json();
    show(reply.output);
    if (form) beginnings.delete(form);
    if (form && "clear" in form.dataset) form.reset();
    if (reply.copy) copy(reply.copy, reply.notice);
    else if (reply.notice) toast(reply.notice);
    if (reply.go) location.hash = reply.go;
  } catch (/** @type {any} */ error) {
    // A switch must not show a state that was not saved. Typed text stays, to be corrected.
    if (isAuto && one("select, [type=checkbox]", form)) form.reset();
    if (!show(error.message, "bad")) toast(error.message, "bad");
  } finally {
    source.ariaBusy = null;
    dispatchEvent(new Event("acted"));
  }
}

/** @type {(button: HTMLElement) => Promise<void>} A plain link could not show the key. */
async function save({ dataset: { download = "", name } }) {
  const href = URL.createObjectURL(await (await request(download)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @type {(form: HTMLFormElement) => Promise<void>} */
async function filter(form) {
  const query = new URLSearchParams(Object.entries(await fieldsOf(form)).filter(([, value]) => value));
  history.replaceState(null, "", `${location.hash.split("?")[0] || "#overview"}${query.size ? "?" : ""}${query}`);
  dispatchEvent(new Event("acted"));
}

export function listen() {
  addEventListener("click", (/** @type {any} */ { target }) => {
    const button = target.closest("button[type=button]");
    if (button?.dataset.act) perform(button, button.closest("[data-form]") ?? undefined);
    if (button?.dataset.copy) copy(button.dataset.copy, "Copied.");
    if (button?.dataset.download) save(button).catch((error) => toast(error.message, "bad"));
  });
  addEventListener("submit", (/** @type {any} */ event) => {
    const form = event.target;
    if (form.closest("dialog")) return;
    event.preventDefault();
    const source = [event.submitter, form].find((part) => part?.dataset.act);
    if (source && !("auto" in form.dataset)) perform(source, form);
  });
  addEventListener("change", (/** @type {any} */ { target: { form } }) => {
    if (form && "auto" in form.dataset) perform(form, form);
  });
  addEventListener("input", (/** @type {any} */ { target }) => {
    if (target.form && "filter" in target.form.dataset) filter(target.form);
    if ("source" in target.dataset && !beginnings.has(target.form)) beginnings.set(target.form, target.defaultValue);
  });
  addEventListener("reset", (/** @type {any} */ { target }) => beginnings.delete(target));
}
