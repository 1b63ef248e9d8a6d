// Plays a job's steps on any server, knowing of a page only what that server's replies have shown.
import { setTimeout as pause } from "node:timers/promises";

const LIMIT_MS = 15_000;
const BETWEEN_LOOKS_MS = 20;

/** A control with one of the roles, and a name that fits the pattern, which is as a rule just the name. */
const control = (roles) => (pattern, more) => ({ roles, pattern, ...more });
export const link = control(/^link$/);
export const button = control(/^button$/);
export const field = control(/^(textbox|searchbox|spinbutton)$/);
export const select = control(/^combobox$/);
export const checkbox = control(/^checkbox$/);

const targetsOf = (step) => (step?.click ? [step.click] : (step?.fill?.map(([target]) => target) ?? []));
/** Servers differ in the case and the marks that they leave around a name. */
const fits = ({ roles, pattern }, { role, name }) =>
  roles.test(role) && new RegExp(`^\\W*(${pattern})\\W*$`, "i").test(name);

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

  act(step, elements, andLook) {
    if (step.open) return this.server.visit(step.open);
    if (step.click) return this.server.click(elements[0], { andLook });
    const fields = step.fill.map(([, value], at) => ({ ...elements[at], value }));
    return this.server.fill(fields, { andLook });
  }

  async take(step, next) {
    const [elements, targets] = [targetsOf(step).map(this.find), [...targetsOf(next), ...(step.brings ?? [])]];
    if (step.open || step.loads) this.known = [];
    if (step.renews) this.known = this.known.filter((element) => !targets.some((target) => fits(target, element)));
    const lacking = (reply) => ({
      text: step.see && !new RegExp(step.see, "i").test(reply) ? step.see : undefined,
      names: targets.filter((target) => !this.find(target)).map(({ pattern }) => pattern),
    });
    const { text, names } = lacking("");
    const reply = this.learn(await this.act(step, elements, Boolean(text || names.length)));
    // A reply may name what was clicked, which has gone with its page.
    if (step.loads) this.known = this.known.filter(({ ref }) => ref !== elements[0].ref);
    await this.lookUntil((look) => lacking(`${reply}\n${look}`), step);
  }

  /** A look that came too early costs only its time, since a model's own turn would have outlasted the page's work. */
  async lookUntil(lacking, { isFramed }) {
    const { server } = this;
    const [isNewPage, calls, replies] = [!this.known.length, server.calls, server.transcript.length];
    const deadline = performance.now() + LIMIT_MS;
    for (let look = "", looks = 0; ; looks++) {
      const { text, names } = lacking(look);
      const pattern = [text ?? [], names].flat().join("|");
      if (!pattern) return;
      if (performance.now() > deadline) throw new Error(`it never showed /${pattern}/`);
      if (looks) await pause(BETWEEN_LOOKS_MS);
      if (isNewPage) this.known = [];
      server.calls = calls;
      server.transcript.length = replies;
      const view =
        isNewPage && names.length ? server.lookAtNewPage({ text }) : server.lookFor(pattern, { text, isFramed });
      look = this.learn(await view.catch(() => ""));
    }
  }
}

/**
 * A step has `open`, `click` or `fill`. `see` is an outcome that the agent must have read before it goes on, and `isFramed`
 * puts it in a frame. `loads`
 * says that it leads to another page. `brings` has controls to wait for besides the next step's, and `renews` says
 * that the page makes all of those anew.
 */
export async function play(server, steps) {
  const player = new Player(server);
  for (const [at, step] of steps.entries()) {
    await player.take(step, steps[at + 1]).catch((error) => {
      throw new Error(`step ${at + 1}: ${error.message}`);
    });
  }
}
