// Plays a job's steps on any server, knowing of a page only what that server's replies have shown.
import { setTimeout as pause } from "node:timers/promises";

const LIMIT_MS = 30_000;
const BETWEEN_LOOKS_MS = 20;

/** A control with one of the roles, whose name fits the pattern. Of several it is the first, unless it `isLast`. */
const control = (roles) => (pattern, more) => ({ roles, pattern, ...more });
export const link = control("link");
export const button = control("button");
export const field = control("textbox|searchbox|spinbutton");
export const select = control("combobox");
export const checkbox = control("checkbox");

const targetsOf = (step) => (step?.click ? [step.click] : (step?.fill?.map(([target]) => target) ?? []));
/** Servers differ in the case and the marks that they leave around a name. */
const isWhole = (pattern, text) => new RegExp(`^\\W*(${pattern})\\W*$`, "i").test(text);
const fits = ({ roles, pattern }, { role, name }) => isWhole(roles, role) && isWhole(pattern, name);

class Player {
  /** The page's elements, those of the newest reply first. */
  known = [];

  constructor(server) {
    this.server = server;
  }

  find = (target) => this.known[target.isLast ? "findLast" : "find"]((element) => fits(target, element));

  learn(reply) {
    this.known = [...this.server.elements(reply), ...this.known];
    return reply;
  }

  /** What is left of a need for a `text` and `targets`, given the known elements and a reply. Nothing if it is met. */
  unmet({ text, targets }, reply) {
    const left = { text: reply.includes(text) ? undefined : text, targets: targets.filter((one) => !this.find(one)) };
    return left.text || left.targets.length ? left : undefined;
  }

  act(step, elements, andLook) {
    if (step.open) return this.server.visit(step.open);
    if (step.click) return this.server.click(elements[0], { andLook });
    const fields = step.fill.map(([, value], at) => ({ ...elements[at], value }));
    return this.server.fill(fields, { andLook });
  }

  async take(step, next) {
    const elements = targetsOf(step).map(this.find);
    const need = { text: step.see, targets: [...targetsOf(next), ...(step.brings ?? [])] };
    if (step.open || step.loads) this.known = [];
    if (step.renews) this.known = this.known.filter((element) => !need.targets.some((one) => fits(one, element)));
    const reply = this.learn(await this.act(step, elements, Boolean(this.unmet(need, ""))));
    // A reply may name what was clicked, which has gone with its page.
    if (step.loads) this.known = this.known.filter(({ ref }) => ref !== elements[0].ref);
    const left = this.unmet(need, reply);
    if (left) await this.lookFor({ ...left, isFramed: step.isFramed });
  }

  /** A look that came too early costs only its time, since a model's own turn would have outlasted the page's work. */
  async lookFor(need) {
    const { server, known } = this;
    const [calls, replies, deadline] = [server.calls, server.transcript.length, performance.now() + LIMIT_MS];
    const isUnseen = !known.length && need.targets.length;
    for (;;) {
      const look = await (isUnseen ? server.lookAtNewPage(need) : server.lookFor(need)).catch(() => "");
      const left = this.unmet(need, this.learn(look));
      if (!left) return;
      if (performance.now() > deadline) throw new Error(`it never showed ${left.text ?? left.targets[0].pattern}`);
      [this.known, server.calls, server.transcript.length] = [known, calls, replies];
      await pause(BETWEEN_LOOKS_MS);
    }
  }
}

/**
 * A step has `open`, `click` or `fill`. Before it goes on, the agent must have the next step's targets, the controls
 * that this one `brings`, and the text to `see`, which `isFramed` puts in a frame. A step that `loads` leads to another
 * page, and one that `renews` has the page make those controls anew.
 */
export async function play(server, steps) {
  const player = new Player(server);
  for (const [at, step] of steps.entries()) {
    await player.take(step, steps[at + 1]).catch((error) => {
      throw new Error(`step ${at + 1}: ${error.message}`);
    });
  }
}
