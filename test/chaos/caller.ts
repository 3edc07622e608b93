import { setTimeout as sleep } from "node:timers/promises";
import { readsOn, writesOn } from "./calls.ts";

const MAX_ATTEMPTS = 8;
const WAIT_SECONDS = 10;
const MAX_RETRIES = 3;
const UNSETTLED = ["accepted", "unverified", "indeterminate"];

const resultOf = ({ answers }) => answers.at(-1)?.result ?? {};
const offersResume = ({ result }) =>
  result.next?.some(({ args }) => args.operation === "stack.resume_change");

/** One agent with one key, which makes a call at a time and reacts to the answers as an agent would. */
export class Caller {
  #run;
  #dice;
  #key;
  #writes;
  #reads;

  /** `run` is what callers share: the replicas, the witness, the providers and the list of calls. */
  constructor(run, dice, key) {
    this.#run = run;
    this.#dice = dice;
    this.#key = key;
    this.#writes = dice.deck(writesOn(run.providers));
    this.#reads = dice.deck(readsOn(run.providers));
  }

  async act() {
    const dice = this.#dice;
    const roll = dice.below(100);
    if (roll < (this.#key.capability === "read" ? 60 : 12)) return this.#call(this.#reads()(dice));
    if (roll >= 97) return this.#applyAnothers();
    if (roll >= 85) return this.#undoRecent();
    const calls = [this.#writes()(dice, () => `v${this.#run.nextId()}x`)].flat();
    await Promise.all(calls.map((call) => this.#make(call)));
  }

  /** Asks once more what became of a change. */
  follow(change) {
    return this.#call({ tool: "changes", args: { change, wait: WAIT_SECONDS }, wants: [], forbidden: true });
  }

  async #make(intent) {
    const dice = this.#dice;
    if (intent.secret) this.#run.witness.secrets.add(intent.secret);
    if (dice.percent(8))
      return this.#call({ ...intent, args: { ...intent.args, dry_run: true }, forbidden: true });
    let made = await this.#write(intent);
    for (let left = MAX_RETRIES; left > 0 && offersResume(made) && dice.percent(80); left--) {
      const args = { operation: "stack.resume_change", args: { change: made.change } };
      const resumed = await this.#write({ ...intent, args, resumes: made.call.id });
      if (resumed.change) made = resumed;
    }
    if (intent.undoneOften && made.result?.undoable && dice.percent(50)) await this.#undo(made);
  }

  /** Sees a write through its plan and its doubts, and returns its call, its change and the last word on it. */
  async #write(intent) {
    const wait = this.#dice.percent(10) ? 0 : WAIT_SECONDS;
    const args = { ...intent.args, wait, request_id: `request-${this.#run.nextId()}` };
    const call = await this.#call({ ...intent, args });
    let result = resultOf(call);
    const { outcome, change, confirm } = result;
    if (!change) return { call, result };
    if (confirm) {
      this.#run.plans.push({ call, change, confirm });
      result = await this.#apply(call, change, confirm);
    } else if (UNSETTLED.includes(outcome)) result = resultOf(await this.follow(change));
    else if (this.#dice.percent(10)) await this.#attempt(call);
    if (!call.undoes) this.#run.changes.push({ call, change });
    return { call, change, result };
  }

  async #apply(plan, change, confirm) {
    const misquoted = this.#dice.percent(10);
    const args = { change, confirm: misquoted ? "yes" : confirm, wait: WAIT_SECONDS };
    const forbidden = misquoted || plan.caller !== this.#key.name;
    const call = await this.#call({ tool: "apply", args, applies: plan.id, wants: [], forbidden });
    const { outcome, reason } = resultOf(call);
    return resultOf(reason === "conflict" || UNSETTLED.includes(outcome) ? await this.follow(change) : call);
  }

  async #applyAnothers() {
    const { call, change, confirm } = this.#dice.pick(this.#run.plans.slice(-5)) ?? {};
    if (call) await this.#apply(call, change, confirm);
  }

  async #undoRecent() {
    const recent = this.#run.changes.slice(-30);
    const own = recent.findLast(({ call }) => call.caller === this.#key.name);
    const made = (this.#dice.percent(60) && own) || this.#dice.pick(recent);
    if (made) await this.#undo(made);
  }

  /** After an undo that went wrong, it looks at the change, and then undoes that again or takes the undo back. */
  async #undo({ call, change }, retries = MAX_RETRIES, retriesUndo = false) {
    const dice = this.#dice;
    const undo = await this.#write({
      tool: "undo",
      args: { change },
      undoes: call.id,
      wants: [],
      retriesUndo,
    });
    const wentWrong = undo.change && !["ok", "planned"].includes(undo.result.outcome);
    if (wentWrong || (undo.change && dice.percent(30))) await this.follow(change);
    if (retries === 0 || !undo.change) return;
    if (undo.result.undoable && undo.result.outcome !== "planned" && dice.percent(wentWrong ? 40 : 10))
      await this.#undo(undo, retries - 1);
    else if (dice.percent(wentWrong ? 90 : 10)) await this.#undo({ call, change }, retries - 1, wentWrong);
  }

  /** Makes a call, and again for as long as it is lost. */
  async #call(intent) {
    const { name: caller, capability } = this.#key;
    const call = this.#run.record({ ...intent, caller, capability, attempts: 0, answers: [] });
    if ((call.args.request_id || call.applies) && this.#dice.percent(15)) await this.#giveUpOn(call);
    while (call.answers.length === 0 && call.attempts < MAX_ATTEMPTS) await this.#attempt(call);
    return call;
  }

  /** A client that times out early. Behind a proxy, the gateway does not even see it hang up. */
  async #giveUpOn(call) {
    const { attempt, answer, hangUp } = await this.#send(call);
    this.#run.unheard.push(answer);
    // A repeat that overtook it would be the first call, and could not know of this one.
    await Promise.race([this.#run.witness.hearsOf(attempt), answer]);
    await sleep(this.#dice.below(80));
    if (this.#dice.percent(50)) hangUp();
  }

  async #attempt(call) {
    const { attempt, answer } = await this.#send(call);
    const result = await answer;
    if (!result) return;
    const { witness, providers } = this.#run;
    if (result.change) for (const provider of Object.keys(providers)) await witness.catchUp(provider);
    call.answers.push({ attempt, at: witness.now(), result });
  }

  async #send(call) {
    const attempt = `${call.id}.${++call.attempts}`;
    const { tool, args } = call;
    // Calls that are made at once go to different replicas, and so does a repeat.
    const turn = call.id + call.attempts;
    return { attempt, ...(await this.#run.replicas.post(turn, { key: this.#key.key, attempt, tool, args })) };
  }
}
