// The questions that wait for the user.

import { act, box, button, checkbox, element, order } from "./parts.js";
import { questionText } from "./words.js";

/** @import { Approval } from "../worker/state.js" */
/** @import { Child } from "./parts.js" */

/** A card that has just come, or moved up, must not take a click that was meant for another. */
const SETTLING_MS = 400;

/** @type {(approval: Approval, decide: (decision: object) => unknown) => Child[]} */
function siteQuestion({ scripts }, decide) {
  const tick = checkbox(scripts, () => {});
  const allow = (/** @type {boolean} */ always) => () => decide({ approved: true, always, scripts: tick.checked });
  return [
    box(".detail", "It could see and do there whatever you can while signed in."),
    box("label.tick", tick, "Let it run scripts, which can read passwords"),
    box(
      ".buttons",
      button("Allow this run", allow(false), "primary"),
      button("Always", allow(true)),
      button("Deny", () => decide({})),
    ),
  ];
}

/** @type {(approval: Approval, decide: (decision: object) => unknown) => Child[]} */
function helpQuestion({ message, tab }, decide) {
  const note = /** @type {HTMLInputElement} */ (
    element("input", { placeholder: "Reply (optional)", ariaLabel: "Reply" })
  );
  const answer = (/** @type {boolean} */ approved) => () => decide({ approved, note: note.value });
  return [
    box("blockquote", message),
    note,
    box(
      ".buttons",
      button("Done", answer(true), "primary"),
      tab !== null && button("Show the tab", () => act("show", tab)),
      button("Decline", answer(false)),
    ),
  ];
}

/** @type {(approval: Approval, decide: (decision: object) => unknown) => Child[]} */
function uninstallQuestion({ extension }, decide) {
  const remove = () =>
    // Firefox lets no extension remove another.
    Promise.try(() => chrome.management.uninstall(extension)).then(
      () => decide({ approved: true }),
      () => decide({}),
    );
  return [
    box(
      ".buttons",
      button("Remove", remove, "danger"),
      button("Keep", () => decide({})),
    ),
  ];
}

/** @type {(approval: Approval, decide: (decision: object) => unknown) => Child[]} */
function offerQuestion({ details }, decide) {
  return [
    box("blockquote", details.join("\n")),
    box(
      ".buttons",
      button("Allow", () => decide({ approved: true }), "primary"),
      button("Deny", () => decide({})),
    ),
  ];
}

const QUESTIONS = {
  app: offerQuestion,
  http_tool: offerQuestion,
  site: siteQuestion,
  help: helpQuestion,
  uninstall: uninstallQuestion,
};

/** @type {(list: HTMLElement, approvals: Approval[]) => void} Cards that stay keep what the user has entered. */
export function showApprovals(list, approvals) {
  const cards = () => /** @type {HTMLElement[]} */ ([...list.children]);
  const gone = cards().filter((card) => !approvals.some(({ id }) => id === card.id));
  for (const card of gone) card.remove();
  const unsettled = gone.length ? cards() : [];
  for (const approval of approvals.filter(({ id }) => !cards().some((card) => card.id === id))) {
    const decide = (/** @type {object} */ decision) => order("decide", { id: approval.id, decision });
    const title = box(".question", box("bdi.agent", approval.agent), box("b", questionText(approval)));
    const card = element(
      ".card.padded.asking",
      { id: approval.id },
      title,
      ...QUESTIONS[approval.kind](approval, decide),
    );
    list.append(card);
    unsettled.push(card);
  }
  for (const card of unsettled) {
    card.inert = true;
    setTimeout(() => (card.inert = false), SETTLING_MS);
  }
}
