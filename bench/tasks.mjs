// Plays a task's steps the way an agent must: by what the server's own view names, never by selector.
import { copyFileSync } from "node:fs";
import { join } from "node:path";

const LOOKS = 8;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const CONTROL = /link|button|box|radio|slider|option|menuitem|tab$|switch|treeitem/i;

/** Elements that `pattern` names in the view; failing that, what the server's search finds, then controls with that value. */
async function candidates(server, pattern) {
  const regex = new RegExp(pattern, "i");
  const elements = server.elements(await server.lookAtWholePage());
  const named = elements.filter(({ name }) => regex.test(name.trim()));
  if (named.length) return named;
  const found = server
    .elements((await server.search?.(pattern).catch(() => "")) ?? "")
    .filter(({ name }) => regex.test(name.trim()));
  return found.length ? found : elements.filter(({ value = "" }) => regex.test(value));
}

/** The best candidate: of the asked role if there is one, else of the kind that suits the step, tightest name first. */
async function locate(server, pattern, { role, nth = 0, until } = {}) {
  for (let look = 0; look < LOOKS; look++) {
    const all = await candidates(server, pattern);
    const ranks = [
      all.filter((element) => element.role === role),
      all.filter((element) => CONTROL.test(element.role) === !until),
      all,
    ];
    const found = ranks.find((elements) => elements.length > nth);
    if (found) return nth ? found[nth] : found.toSorted((a, b) => a.name.trim().length - b.name.trim().length)[0];
    await pause(150);
  }
  throw new Error(`no ref is named /${pattern}/`);
}

export async function play(server, steps, folder) {
  for (const step of steps) {
    const element = step.on && (await locate(server, step.on, step));
    switch (step.do) {
      case "click":
        await server.click(element, step);
        break;
      case "hover":
        await server.hover(element);
        break;
      case "fill":
        await server.fill([{ ...element, value: step.value }]);
        break;
      case "press":
        await server.press(step.keys);
        break;
      case "type":
        await server.type(step.text);
        break;
      case "drag":
        await server.drag(element, await locate(server, step.to));
        break;
      case "upload":
        copyFileSync(join(folder, step.file), join(server.folder, step.file));
        await server.upload(element, join(server.folder, step.file));
        break;
      case "scroll":
        await server.scrollUntil(element, step.until);
        break;
      default:
        throw new Error(`unknown step ${step.do}`);
    }
  }
}

/** Waits until `condition`, a script, is true in the page. */
export async function holds(server, condition, ms) {
  const deadline = performance.now() + ms;
  do {
    if ((await server.evaluate(`(${condition}) ? "HOL" + "DS" : "no"`)).includes("HOLDS")) return true;
    await pause(100);
  } while (performance.now() < deadline);
  return false;
}

/** Runs each task on each server, prints the failures and the totals, and fails if tabwire missed more than `allowed`. */
export async function compete(Servers, tasks, attempt, allowed = 0) {
  const totals = [];
  for (const Server of Servers) {
    let server = await new Server().start({ everyTool: true });
    let done = 0;
    for (const task of tasks) {
      try {
        await attempt(server, task);
        done++;
      } catch (error) {
        console.log(`${server.name}: ${task.name}: ${error.message.replace(/\s+/g, " ").slice(0, 160)}`);
        await server.stop();
        server = await new Server().start({ everyTool: true });
      }
    }
    await server.stop();
    totals.push(`${server.name} ${done}/${tasks.length}`);
    if (server.name.startsWith("tabwire") && tasks.length - done > allowed) process.exitCode = 1;
  }
  console.log(totals.join(", "));
}
