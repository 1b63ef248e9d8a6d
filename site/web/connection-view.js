// The connection as the reader sees it: in the header, on its own page, and as a list of calls.
import { all, currentPage, element, one, word } from "./page.js";

/** @import { Connection } from "./connection.js" */

const STEPS = ["address", "probe", "approval"];

/** @param {string} name @param {string} label @param {string} kind */
const row = (name, label, kind) =>
  element("li", {}, element("code", { dir: "ltr" }, name), element("span", { className: `chip ${kind}` }, label));

/** @param {Connection} connection */
function drawPage({ status: { state, registrations }, step, problem }) {
  const reached = state === "connected" ? STEPS.length : STEPS.indexOf(step ?? "");
  for (const [at, name] of STEPS.entries())
    one(`#step-${name}`).className = at < reached ? "done" : at > reached ? "" : problem ? "failed" : "running";
  one("#state").textContent = word(`state.${state}`);
  one("#problem").textContent = problem ? (word(`problem.${problem}`) ?? `${word("problem.other")} (${problem})`) : "";
  one("#connection .main").textContent = word(state === "disconnected" ? "connect.connect" : "connect.again");
  one("#disconnect").hidden = state === "disconnected";
  const offers = registrations.filter(({ publishedAs }) => publishedAs);
  one("#offers").replaceChildren(
    ...offers.map(({ kind, publishedAs }) => row(`${publishedAs}`, word(`kind.${kind}`), kind)),
  );
}

/** @param {Connection} connection @param {AbortSignal} signal */
export function mountConnection(connection, signal) {
  const draw = () => {
    const { state, calls } = connection.status;
    document.body.dataset.link = state;
    one("#siteLink").textContent = word(state === "disconnected" ? "connect.connect" : `state.${state}`);
    for (const list of all(".live #calls"))
      list.replaceChildren(
        ...calls.toReversed().map(({ name, outcome }) => row(name, word(`outcome.${outcome}`), outcome)),
      );
    if (currentPage() === "connect") drawPage(connection);
  };
  connection.addEventListener("change", draw, { signal });
  draw();
  if (currentPage() !== "connect") return;
  const address = /** @type {HTMLInputElement} */ (one("[name=address]"));
  address.value = connection.address;
  one("#disconnect").onclick = () => connection.disconnect();
  one("#connection").onsubmit = (event) => {
    event.preventDefault();
    connection.connect(address.value);
    if (connection.problem !== "address") address.value = connection.address;
  };
}
