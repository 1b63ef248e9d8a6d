/** What the agents asked and were told, and what was killed meanwhile. */
export class Ledger {
  calls = [];
  /** Each with its `kind`, its `victim`, and the time `at` which it fell. */
  strikes = [];
  /** The id of each new tab. */
  opened = [];
  /** The agents that no kill can still affect. */
  calm = new Set();

  begin = (call) => ({ ...call, began: performance.now(), isCalm: this.calm.has(call.agent) });
  end = (call) => this.calls.push(Object.assign(call, { ended: performance.now() }));
  strike = (kind, victim) => this.strikes.push({ kind, victim, at: performance.now() });

  /** One line about a call, with the kills that came just before its end. */
  describe({ agent, tool, args, text, lost, began, ended }) {
    const near = this.strikes.filter(({ at }) => at > began - 2000 && at < ended);
    const kills = near.map(({ kind, victim, at }) => `${kind} of ${victim} at ${Math.round(at - began)} ms`);
    const reply = JSON.stringify((text ?? lost).slice(0, 300));
    return `${agent}: ${tool} ${JSON.stringify(args)} gave ${reply} after ${Math.round(ended - began)} ms (${kills.join(", ")})`;
  }
}
