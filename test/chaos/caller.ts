import { setTimeout as sleep } from "node:timers/promises";
import { readsOn, writesOn } from "./calls.ts";

const MOST_ATTEMPTS = 8;
const WAIT_SECONDS = 10;
const UNSETTLED = ["accepted", "unverified", "indeterminate"];

/** One agent with one key, which makes a call at a time and reacts to the answers as an agent would. */
export class Caller {
  #run;
  #dice;
  #key;
  #writes;
  #reads;

  /** `run` is what callers share: the gateway, the witness, the estate and the list of calls. */
  constructor(run, dice, key) {
    this.#run = run;
    this.#dice = dice;
    this.#key = key;
    this.#writes = dice.deck(writesOn(run.estate));
    this.#reads = dice.deck(readsOn(run.estate));
  }

  async act() {
    const dice = this.#dice;
    const roll = dice.below(100);
    if (roll < (this.#key.capability === "read" ? 60 : 12)) return this.#call(this.#reads()(dice));
    if (roll >= 97) return this.#applyAnothers();
    if (roll >= 85) return this.#undo();
    const call = this.#writes()(dice, `v${this.#run.nextId()}x`);
    if (call.secret) this.#run.witness.secrets.add(call.secret);
    if (!dice.percent(8)) return this.#write(call);
    return this.#call({ ...call, args: { ...call.args, dry_run: true }, forbidden: true });
  }

  /** Asks once more what became of a change. */
  follow(change) {
    return this.#call({ tool: "changes", args: { change, wait: WAIT_SECONDS }, wants: [], forbidden: true });
  }

  async #write(intent) {
    const wait = this.#dice.percent(10) ? 0 : WAIT_SECONDS;
    const args = { ...intent.args, wait, request_id: `request-${this.#run.nextId()}` };
    const call = await this.#call({ ...intent, args });
    const { outcome, change, confirm } = call.answers.at(-1)?.result ?? {};
    if (!change) return;
    if (confirm) {
      this.#run.plans.push({ call, change, confirm });
      await this.#apply(call, change, confirm);
    } else if (UNSETTLED.includes(outcome)) await this.follow(change);
    else if (this.#dice.percent(10)) await this.#attempt(call);
    if (!call.undoes) this.#run.changes.push({ call, change });
  }

  async #apply(plan, change, confirm) {
    const misquoted = this.#dice.percent(10);
    const args = { change, confirm: misquoted ? "yes" : confirm, wait: WAIT_SECONDS };
    const forbidden = misquoted || plan.caller !== this.#key.name;
    const call = await this.#call({ tool: "apply", args, applies: plan.id, wants: [], forbidden });
    const { outcome, reason } = call.answers.at(-1)?.result ?? {};
    if (reason === "conflict" || UNSETTLED.includes(outcome)) await this.follow(change);
  }

  async #applyAnothers() {
    const { call, change, confirm } = this.#dice.pick(this.#run.plans.slice(-5)) ?? {};
    if (call) await this.#apply(call, change, confirm);
  }

  async #undo() {
    const recent = this.#run.changes.slice(-30);
    const own = recent.findLast(({ call }) => call.caller === this.#key.name);
    const { call, change } = (this.#dice.percent(60) && own) || this.#dice.pick(recent) || {};
    if (!call) return;
    // Undoing a create deletes: that needs a plan, unless it is the caller's own and holds no data.
    const creates = call.wants.some(({ cell, value }) => value === true && cell.includes("/made-"));
    const gated = creates && (call.gated || call.caller !== this.#key.name);
    await this.#write({ tool: "undo", args: { change }, undoes: call.id, wants: [], gated });
  }

  /** Makes a call, and again for as long as it is lost. */
  async #call(intent) {
    const { name: caller, capability } = this.#key;
    const call = this.#run.record({ ...intent, caller, capability, attempts: 0, answers: [] });
    if ((call.args.request_id || call.applies) && this.#dice.percent(15)) await this.#giveUpOn(call);
    while (call.answers.length === 0 && call.attempts < MOST_ATTEMPTS) await this.#attempt(call);
    return call;
  }

  /** A client that times out early. Behind a proxy, the gateway does not even see it hang up. */
  async #giveUpOn(call) {
    const { sent, answer, hangUp } = await this.#send(call);
    this.#run.unheard.push(answer);
    await sent;
    await sleep(10 + this.#dice.below(80));
    if (this.#dice.percent(50)) hangUp();
  }

  async #attempt(call) {
    const { attempt, answer } = await this.#send(call);
    const result = await answer;
    if (!result) return;
    const { witness, estate } = this.#run;
    if (result.change) for (const upstream of Object.keys(estate)) await witness.catchUp(upstream);
    call.answers.push({ attempt, at: witness.now(), result });
  }

  async #send(call) {
    const attempt = `${call.id}.${++call.attempts}`;
    const { tool, args } = call;
    return { attempt, ...(await this.#run.gateway.post({ key: this.#key.key, attempt, tool, args })) };
  }
}
