// The entry of the isolated script: the `tabwire` global that the driver calls.

import { aim, aimThrough, delivery, installGuard, originOf } from "./aim.js";
import { awaitHook, noteListeners, takePrintWish } from "./bridge.js";
import { newCarrier, readCarried } from "./carrier.js";
import { installSeal, seal, shunPaste, veil } from "./closed.js";
import { controlBoxes, extract, geometry, html, inspect } from "./content.js";
import { elementOf, idOf, isShown, knownElement, Refusal, rectOf } from "./dom.js";
import { comeBack, entrustFocused, focus, focusState, keepsFocus, leave, prepareField, submitter } from "./fields.js";
import { acceptsDrop, expectDrop, fileInput, mediaAddress, receivedFiles, saveLocal } from "./files.js";
import { elementAtPoint, find, resolve } from "./find.js";
import { keepRefs, keptRefs } from "./kept.js";
import { stopCatching } from "./links.js";
import { resolveLocator } from "./locate.js";
import { noteOf } from "./note.js";
import { committed, offered } from "./options.js";
import { endsInBreak, readAll, readBack, setNatively, sliderState, typedLength } from "./readback.js";
import { abortRequest, sendRequest, storedValues } from "./requests.js";
import { disablerOf } from "./roles.js";
import { bringIntoView, scrollStep, shownArea, visibleArea } from "./scroll.js";
import {
  begin,
  end,
  firstFrames,
  frames,
  linger,
  loaded,
  mutation,
  nextFrame,
  onlyOthersChanged,
  settle,
} from "./settle.js";
import { adoptRoot, followRoots, takeSuspects } from "./shadows.js";
import { clearFiles, dropFiles, giveFiles, stageBytes, stageFile } from "./staging.js";
import { paste, selectionIs } from "./typed.js";
import { linesNear, linesWithin, placement, sync, tokenOf } from "./view.js";
import {
  abortWebTool,
  appMarks,
  catchUpWithWebTools,
  followWebTools,
  runWebTool,
  takeWebTools,
  webTools,
} from "./web-tools.js";
import { shownBeside } from "./widget.js";

/** @type {(given: { needsPaint?: boolean }) => Promise<void>} */
async function beginAction({ needsPaint }) {
  if (needsPaint) await firstFrames();
  delivery();
  begin();
}

/** @type {(held: { version: number }) => object} */
const update = (held) => ({
  ...sync(held),
  onlyOthersChanged: onlyOthersChanged(),
  wantsPrint: takePrintWish(),
  tools: takeWebTools(held.version === 0),
});

/** @type {(given: Parameters<typeof settle>[0] & { held?: { version: number } }) => Promise<unknown>} */
async function settleAndSync(given) {
  const settled = await settle(given);
  return [settled, given.held && settled !== "busy" ? update(given.held) : null];
}

/**
 * A round trip costs more than most steps do, so those that follow each other can be asked for in one call.
 * @type {Record<string, (argument: any) => unknown>}
 */
const METHODS = {
  abortWebTool,
  appMarks,
  runWebTool: async (given) => {
    if (given.begin) await beginAction(given.begin);
    return runWebTool(given);
  },
  webTools,
  abortRequest,
  sendRequest,
  storedValues,
  acceptsDrop,
  aim: async (given) => {
    if (given.begin) await beginAction(given.begin);
    const note = given.noting && noteOf(elementOf(given.id), given.noting);
    return { ...(await aim(given)), note };
  },
  aimThrough,
  begin: beginAction,
  clearFiles,
  dropFiles,
  giveFiles,
  part: (given) => {
    if (given.ends) end();
    keepRefs(given);
  },
  keptRefs,
  seal,
  shunPaste,
  stageBytes,
  stageFile,
  veil,
  bringIntoView,
  comeBack,
  committed,
  leave,
  shownBeside,
  controlBoxes,
  delivery: async ({ settle }) => {
    stopCatching();
    const verdict = delivery();
    return [verdict, settle && verdict === "hit" ? await settleAndSync(settle) : null];
  },
  elementAtPoint,
  end,
  endsInBreak,
  entrustFocused,
  keepsFocus,
  origin: () => window.origin,
  setNatively,
  shownArea,
  expectDrop,
  extract,
  fileInput,
  find,
  focus: (given) => {
    const note = given.noting && noteOf(elementOf(given.id), given.noting);
    focus(given);
    return note;
  },
  note: ({ id, ...noting }) => {
    const element = elementOf(id);
    return { token: tokenOf(element), note: noteOf(element, noting), area: rectOf(element) };
  },
  focusState,
  frames,
  geometry,
  html,
  inspect,
  isComplete: () => document.readyState === "complete",
  linesNear,
  linesWithin,
  linger,
  loaded,
  arrive: async (given) => {
    if (given.needsPaint) firstFrames();
    if (!(await loaded(given))) return null;
    await catchUpWithWebTools();
    return settleAndSync(given.settle);
  },
  mediaAddress,
  mutation,
  newCarrier,
  nextFrame,
  readCarried,
  offered,
  originOf,
  paste,
  placement,
  prepareField,
  readAll,
  readBack,
  submitter,
  title: () => document.title,
  typedLength,
  visibleArea,
  receivedFiles,
  resolve: (given) => (given.locator ? resolveLocator(given.locator, given.most) : resolve(given)),
  saveLocal,
  scrollStep,
  selectionIs,
  settle: settleAndSync,
  sliderState,
  sync: update,
  token: ({ id }) => tokenOf(elementOf(id)),
  usability: ({ id }) => ({ isShown: isShown(elementOf(id)), isEnabled: !disablerOf(elementOf(id)) }),
};

/** @type {(value: unknown) => string} */
const answer = (value) => JSON.stringify({ value: value ?? null });

/** @type {(error: unknown) => string} */
function refusal(error) {
  if (error instanceof Refusal) return JSON.stringify(error);
  throw error;
}

/** @type {(method: string, argument: unknown) => string | Promise<string>} */
function call(method, argument) {
  try {
    const value = METHODS[method](argument);
    return value instanceof Promise ? value.then(answer, refusal) : answer(value);
  } catch (error) {
    return refusal(error);
  }
}

// A frame's first real document may inherit the window of its blank one, and this script with it.
if (!Object.hasOwn(globalThis, "tabwire")) {
  Object.assign(globalThis, {
    tabwire: { call, idOf, element: knownElement, suspects: takeSuspects, adopt: adoptRoot, listens: noteListeners },
  });
  // The browser's own error pages start no work worth following.
  if (/^(https?|file|about|blob|data):/.test(location.protocol)) awaitHook();
  followRoots();
  followWebTools();
  installSeal();
  installGuard();
  begin();
}
