// The live view, and taking a tab over.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support/tabwire.mjs";
import { dashboardSuite } from "./support.mjs";

const world = dashboardSuite();

test("the user takes a headless tab over, and hands it back", async () => {
  const { page } = world;
  const agent = await world.agentAt(`<title>Form</title><body style="margin:0;height:3000px">
    <input id=field style="width:640px;height:180px;display:block">
    <input id=slider type=range value=0 style="width:640px;height:180px;margin:0;display:block">
    <button onclick="this.textContent=prompt('Name?')" style="width:640px;height:180px">Ask</button>`);
  await page.visit("tabs");
  await page.locator(".thumbnail img[src^='data:image/jpeg']").waitFor();
  await page.getByRole("link", { name: /Form/ }).click();
  const picture = page.locator(".screen img[src]");
  await picture.waitFor();
  await page.press("Take over");
  await page.shows("The tab is yours");
  await agent.fails("busy", "snapshot");
  const box = await picture.boundingBox();
  const at = (x, y) => [box.x + (x / 1280) * box.width, box.y + (y / 720) * box.height];
  await page.mouse.click(...at(300, 90));
  await page.keyboard.type("Hi thee");
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText("ré ✓");
  await page.mouse.move(...at(8, 275));
  await page.mouse.down();
  await page.mouse.move(...at(700, 275), { steps: 5 });
  await page.mouse.up();
  await page.mouse.click(...at(300, 450));
  await page.getByLabel("Answer").fill("Ada");
  await page.press("OK");
  await page.locator(".page-dialog").waitFor({ state: "hidden" });
  await page.mouse.move(...at(900, 300));
  await page.mouse.wheel(0, 200);
  await page.getByLabel("The tab's mouse and keyboard").press("Escape");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Enter");
  await page.shows("You are watching");
  const seen = "[field.value, slider.value, document.querySelector('button').textContent]";
  assert.deepEqual(await agent.value(seen), ["Hi theré ✓", "100", "Ada"]);
  await eventually(() => agent.value("scrollY > 0"));
  await page.press("Take over");
  await page.shows("The tab is yours");
  await page.visit("tabs");
  await eventually(async () => !(await agent.call("snapshot")).isError);
});

test("being watched changes nothing of an agent's screenshots", async () => {
  const { home, port } = world;
  home.configure("[policy]\nshell_approvals = true");
  const agent = await world.agentAt(`<body style="height:2000px"><h1 style="margin-top:300px">Still</h1>`);
  const headers = { authorization: `Bearer ${(await home.run(["dashboard", "--token"])).out.trim()}` };
  const glimpse = async () =>
    (await fetch(`http://127.0.0.1:${port}/dashboard/thumbnail/${agent.tab}`, { headers })).json();
  const shoot = async () => (await agent.call("screenshot", { full_page: true, format: "png" })).image.data;
  const alone = [await shoot(), (await glimpse()).jpeg];
  for (let count = 0; count < 6; count++) {
    const [shot, ...glimpses] = await Promise.all([shoot(), glimpse(), glimpse().then(glimpse)]);
    assert.ok(shot === alone[0] && glimpses.every(({ jpeg }) => jpeg === alone[1]), `round ${count} differs`);
  }
});

test("browser_ask leads to the live view, and what the user types as a password stays hidden", async () => {
  const { page } = world;
  const agent = await world.agentAt(
    "<input type=password aria-label=Password id=secret style='width:99%;height:99vh'>",
  );
  await page.visit("settings");
  const asked = agent.ok("ask", { message: "Please sign in" });
  await page.getByRole("link", { name: "Open the tab" }).click();
  await page.locator(".screen img[src]").waitFor();
  await page.getByLabel("The tab's mouse and keyboard").click();
  await page.keyboard.type("hunter2-long");
  await page.getByLabel("Reply").fill("All yours");
  await page.press("Done");
  assert.match(await asked, /the user is done, and says "All yours".*"Password" ="\*\*\*"/s);
  assert.equal(await agent.value("secret.value.length"), 12);
});

test("no agent ends a takeover, closes its tab, types on in it or uses its popups", async () => {
  const { page, site } = world;
  const agent = await world.agentAt(`<input aria-label=Slow onkeydown="
    const request = new XMLHttpRequest(); request.open('GET', '/slow?ms=300', false); request.send()">
    <button style="position:fixed;inset:100px 0 0" onclick="window.open('${site.page("<body onkeydown=fetch('/confirmed')>")}')">Sign in</button>`);
  const tab = `t${agent.tab}`;
  await page.visit(`live/${agent.tab}`);
  await page.locator(".screen img[src]").waitFor();
  const typing = agent.fails("busy", "keys", { target: "Slow", press: Array(100).fill("a").join(" ") });
  await eventually(() => site.hits.includes("127.0.0.1/slow"));
  await page.press("Take over");
  await typing;
  await page.shows("The tab is yours");
  await agent.fails("pending", "ask", { message: "Look", seconds: 0.5 });
  await page.getByRole("button", { name: "Hand back" }).waitFor({ state: "detached" });
  await agent.ok("ask", { cancel: true });
  await page.getByRole("button", { name: "Hand back" }).waitFor();
  await agent.fails("busy", "tabs", { action: "release", tab });
  await agent.fails("busy", "browser_session", { action: "close", browser: "all" });
  await page.locator(".screen textarea").click({ position: { x: 10, y: 200 } });
  await page.shows("It has opened a popup");
  const popup = [...(await agent.ok("tabs")).matchAll(/^t\d+/gm)].at(-1)[0];
  await agent.fails("busy", "snapshot", { tab: popup });
  await eventually(async () => {
    await page.keyboard.press("Enter");
    return site.hits.includes("127.0.0.1/confirmed");
  });
  await page.press("Hand back");
  await eventually(async () => !(await agent.call("snapshot", { tab })).isError);
});
