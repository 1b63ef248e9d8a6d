// The Tasks page, with a scripted model.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { call, finish, holds, startModel } from "../agent/model.mjs";
import { held, PRICE, SHOP } from "../agent/support.mjs";
import { CHROMIUM } from "../support/tabwire.mjs";
import { assertAccessible, dashboardSuite, MARKUP, openDashboard } from "./support.mjs";

const model = await startModel();
const world = dashboardSuite(`browser = "${CHROMIUM}"\n${model.settings()}`);
after(() => model.close());

async function run(goal, ...script) {
  const { page, site } = world;
  model.play(...script);
  await page.visit("tasks");
  await page.getByLabel("Goal").fill(goal);
  await page.getByLabel("Start page").fill(site.page(SHOP));
  await page.press("Run");
  await page.getByRole("heading", { name: goal }).waitFor();
}

test("with no model, the page leads to the setting", async () => {
  const { page, home } = world;
  home.configure("");
  await page.visit("tasks");
  await page.getByRole("link", { name: "Open the settings" }).click();
  await page.getByLabel("Model", { exact: true }).fill("ollama::qwen3");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Tasks" }).click();
  await page.shows("go to ollama::qwen3");
});

test("a task shows its plan, steps and tokens live, then its answer; all of it stays text", async () => {
  const { page } = world;
  const gate = held(finish(`Twelve ${MARKUP}`, PRICE));
  const plan = call("plan", { steps: [{ text: `Look ${MARKUP}`, done: true }, { text: "Answer" }] }, MARKUP);
  await run(`Price ${MARKUP}`, plan, call("note", { text: `Hint ${MARKUP}` }), gate.turn, holds);
  await page.shows("noted for");
  await page.shows("1 agent working");
  assert.deepEqual((await page.locator(".figures dd").allInnerTexts()).slice(0, 2), ["3", "220"]);
  await page.getByRole("link", { name: "Watch" }).waitFor();
  await assertAccessible(page, "a running task");
  gate.release();
  await page.shows(`Twelve ${MARKUP}`);
  await page.shows(PRICE);
  await assertAccessible(page, "a task that is done");
  assert.equal(await page.locator("#planted").count(), 0);
});

test("a note reaches later tasks only once the user keeps it, and Stop ends a task", async () => {
  const { page, home, viewer } = world;
  const [before, afterwards] = [held(), held()];
  await run("Before", before.turn);
  assert.doesNotMatch((await before.reached).text, /Hint/);
  await page.press("Stop the task Before");
  await page.shows("it was cancelled");

  const narrow = await openDashboard(viewer, home, "tasks", {
    viewport: { width: 340, height: 700 },
    colorScheme: "dark",
  });
  await narrow.shows("Not used yet");
  await assertAccessible(narrow, "the list, as in the side panel");
  await narrow.getByRole("button", { name: "Keep the note" }).click();
  await narrow.getByText("Not used yet").waitFor({ state: "detached" });
  await narrow.close();
  await run("Afterwards", afterwards.turn);
  assert.match((await afterwards.reached).text, /Notes of earlier tasks.*\n.*Hint/);
  await page.press("Stop the task Afterwards");
});

test("a task that is done is saved as a flow, which runs with other values", async () => {
  const { page, home } = world;
  const fill = call("browser_fill", { fields: [{ target: "Name", value: "Ada" }] });
  await run("Order", fill, call("browser_click", { target: "Order" }), finish("Done", "Ordered for Ada"), holds);
  await page.getByLabel("Name").fill("order");
  await page.getByLabel("Values that may vary").fill("who");
  await page.getByLabel("A text that must show").fill("Ordered for Ada");
  await page.press("Save the flow");
  await page.shows("write name=value");
  await page.getByLabel("Values that may vary").fill("who = Ada\n");
  await page.press("Save the flow");
  await page.shows('saved the flow order(who="Ada"): 4 steps');
  await assertAccessible(page, "a saved flow");
  const agent = await home.connect();
  assert.match(await agent.ok("flow", { action: "run", name: "order", params: { who: "Bo" } }), /Ordered for Bo/);
});

test("the history outlasts the daemon, and can be cleared", async () => {
  const { home, viewer } = world;
  const gate = held();
  await run("Cut off", gate.turn);
  await gate.reached;
  await world.page.close();
  await home.run(["stop"]);
  const page = await openDashboard(viewer, home, "tasks");
  assert.deepEqual(await page.locator("#page .row .status").allInnerTexts(), [
    "Stopped",
    "Done",
    "Stopped",
    "Stopped",
    "Done",
  ]);
  await page
    .getByRole("link", { name: /^A task on 127/ })
    .first()
    .click();
  await page.shows("none of its words was stored");
  await page.visit("tasks");
  await page.press("Clear");
  await page.locator("#question-yes").click();
  await page.shows("No task yet");
});
