// The pairing page: a code from the address, from a file or pasted.

import { act, byId } from "./parts.js";

const code = /** @type {HTMLInputElement} */ (byId("code"));
const file = /** @type {HTMLInputElement} */ (byId("file"));
const LARGEST_FILE = 4096;

/** @type {(text: string) => Promise<void>} */
async function pair(text) {
  const problem = await act("pair", text);
  byId("failure").textContent = problem;
  byId("form").hidden = !problem;
  byId("done").hidden = Boolean(problem);
}

code.value = location.hash.slice(1);
history.replaceState(null, "", location.pathname);
byId("offered").hidden = !code.value;
for (const id of ["manual", "code", "choose"]) byId(id).hidden = Boolean(code.value);

byId("form").onsubmit = (event) => {
  event.preventDefault();
  pair(code.value);
};
byId("choose").onclick = () => file.click();
file.onchange = async () => pair((await file.files?.[0].slice(0, LARGEST_FILE).text()) ?? "");
