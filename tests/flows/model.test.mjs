// Flows and the built-in agent: saving a task, and repairing a step.
import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, call, finish, holds } from "../agent/model.mjs";
import { SHOP, taskSuite } from "../agent/support.mjs";
import { refOf } from "../support/tabwire.mjs";
import { flow, flowFails, textOf, write } from "./support.mjs";

const w = taskSuite();

test("a finished task is saved as a flow, which needs no model", async () => {
  await w.agent.ok("navigate", { url: w.site.page("Earlier work") });
  await w.run(SHOP, [
    call("browser_fill", { fields: [{ target: "Name", value: "Ada" }] }),
    call("browser_click", { target: "Order" }),
    finish("Ordered", "Ordered for Ada"),
    holds,
  ]);
  assert.match(
    await flow(w.agent, "save", "mug", { params: { who: "Ada" } }),
    /: 3 steps\n1\. navigate.*\n2\. fill.*\n3\. click/,
  );
  w.home.configure("");
  assert.match(await flow(w.agent, "run", "mug", { params: { who: "Bo" } }), /Ordered for Bo/);
  await flowFails(w.agent, "bad_settings", "run", "mug", { repair: true });
});

test("a model repairs a step only when asked, and the file changes only by the offered edit", async () => {
  const url = w.site.page(SHOP.replace(">Order<", ">Buy now<"));
  const text = `format = 1\n[[steps]]\ndo = "navigate"\nurl = "${url}"\n[[steps]]\ndo = "click"\ntarget = { role = "button", name = "Order" }\n`;
  write(w.home, "old", text);
  const [quick, repairing] = [{ seconds: 0 }, { seconds: 0, repair: true }];
  assert.match(await flowFails(w.agent, "not_found", "run", "old", quick), /repair=true$/);

  w.model.play(answer({ ref: "", reason: "It is gone." }), answer({ ref: "css=button" }));
  for (const _ of [1, 2]) assert.match(await flowFails(w.agent, "not_found", "run", "old", repairing), /not repaired/);
  assert.equal(await w.agent.value("out.textContent"), "");

  w.model.play((request) => answer({ ref: refOf(request.text, "Buy now") }));
  const reply = await flow(w.agent, "run", "old", repairing);
  assert.match(reply, /a model chose \[e\d+ button "Buy now"\].*Ordered for/s);
  assert.equal(textOf(w.home, "old"), text);
  await w.agent.ok("flow", JSON.parse(reply.match(/browser_flow with (.*)/)[1]));
  assert.match(await flow(w.agent, "run", "old", quick), /Ordered for/);
});
