import { expect } from "vitest";
import { forwardedPorts } from "./loopback-guard.mjs";
import { guarded, startProgram } from "./program.ts";

const HOOK = new URL("./kill-hook.mjs", import.meta.url);

/**
 * Applies a plan in another process, and kills that at its `nth` write, counted from 1. False if the plan has fewer
 * writes, and so ran to its end. Any request but a GET or a HEAD counts, to a simulator or to a real program.
 */
export async function applyUntilKilled({ env }, { change, confirm, message, outcome }, nth) {
  expect(outcome, message).toBe("planned");
  const NODE_OPTIONS = `${guarded({}).NODE_OPTIONS} --import=${HOOK}`;
  const args = ["apply", change, "--confirm", confirm, "--wait", "300"];
  const { code } = await startProgram(args, { ...env, NODE_OPTIONS, KILL_AT_WRITE: String(nth) }).done;
  return code === null;
}

/** Goes on with a change as a caller would after a crash: follows it, and resumes it if that is offered. */
export async function finishChange({ call, apply }, { change }) {
  const left = await call("changes", { change, wait: 300 });
  const offer = left.next?.find(({ args }) => args.operation === "stack.resume_change");
  if (!offer) return left;
  const resumed = await call(offer.tool, { ...offer.args, wait: 300 });
  return resumed.outcome === "planned" ? apply(resumed, { wait: 300 }) : resumed;
}

/**
 * Runs a plan once for each of its writes, killed at that write and then finished, and once undisturbed. All runs must
 * end `ok`, in the same state. `open` returns a new `{ stack, plan, stateOf }`. Returns the number of kills.
 */
export async function expectSameEndAfterEachKill(open) {
  const ends = [];
  for (let wasKilled = true; wasKilled; ) {
    const { stack, plan, stateOf } = await open();
    const nth = ends.length + 1;
    wasKilled = await applyUntilKilled(stack, plan, nth);
    const result = await finishChange(stack, plan);
    expect(result.outcome, `Killed at write ${nth}: ${result.message}`).toBe("ok");
    ends.push(await stateOf());
  }
  const undisturbed = ends.pop();
  for (const [index, end] of ends.entries()) expect(end, `Killed at write ${index + 1}`).toEqual(undisturbed);
  return ends.length;
}

/** The same stack, whose killed process also reaches the proxies that stand at ports 80 and 443. */
export function withForwardedPorts(stack) {
  return { ...stack, env: { ...stack.env, FORWARDED_PORTS: JSON.stringify([...forwardedPorts]) } };
}
