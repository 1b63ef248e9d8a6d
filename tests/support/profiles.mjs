// A site's sign-in, kept in a cookie that scripts cannot read and in local storage.
import assert from "node:assert/strict";
import { eventually } from "./eventually.mjs";

export const SHOWS_USER = `<p id=out></p><script>fetch("/cookies").then((answer) => answer.text()).then((cookies) => {
  out.textContent = "as " + (cookies.split("=")[1] ?? null) + " and " + localStorage.getItem("user");
})</script>`;

export const signIn = (site, name) =>
  site.file(`<p>Welcome</p><script>localStorage.setItem("user", "${name}")</script>`, {
    "set-cookie": `user=${name}; path=/; max-age=86400; httponly`,
  });

/** What `SHOWS_USER` shows. */
export const signedInAs = (name = null) => new RegExp(`^as ${name} and ${name}$`, "m");

export const session = (args) => ["call_tool", { name: "browser_session", args }];

/** Answers the one open question with a command, and gives the question. */
export async function ask(home, command, ...flags) {
  const question = await eventually(async () => JSON.parse((await home.run(["approvals", "--json"])).out)[0]);
  const { code, err } = await home.run([command, question.id, ...flags]);
  assert.equal(code, 0, err);
  return question;
}
