import diff from "microdiff";
import { describe, expect, test } from "vitest";
import { providers } from "../../src/providers/registry.ts";
import { openStack } from "../support/stack.ts";

/**
 * Tests each write operation of a provider through tool calls: write, repeat, undo. The provider's own state
 * decides, not what Stackhand reads back.
 *
 * - `start(options)` starts and seeds the simulator for one test, and returns `{ sim, connection }`.
 * - `state(sim)` returns what the provider stores.
 * - `volatile` names the keys, at any depth, that an undo need not restore: timestamps, counters and history.
 * - `cases` is a list of `[operation, args, options]`. `args` may be a function of the simulator.
 *
 * Optional:
 *
 * - `normalize(key, value)` is a JSON reviver that gives equivalent values of the state one form.
 * - `secrets` are values that no result may contain.
 * - `checkRequests(requests, operation)` makes further assertions on the requests of a write.
 * - `sentByRepeat` lists the mutating requests, as "METHOD /path", that any repeat may send.
 * - `testLostMessages` also runs each case with its reply lost, and with its request lost.
 *
 * The options of a case, all optional:
 *
 * - `given(sim, run)` sets the case up. `run(operation, args)` makes a write that must succeed.
 * - `planned`: the write answers with a plan, which the suite applies.
 * - `outcome`: the outcome, or a list of possible ones, where the provider cannot confirm the write.
 * - `repeat`: by default a second call sends nothing. Otherwise it "acts again" (the state changes further, and
 *   both calls are undone), "resends" (the state stays), or is "rejected" by the provider (the state stays).
 * - `runsCommands`: a plan reads by running commands, which are POST requests. It must leave the state as it is.
 * - `irreversible`: the write says that it has no undo, and an undo is refused. There is no repeat.
 * - `stateless`: an irreversible write that changes only volatile keys, such as a restart.
 * - `readOnly`: an irreversible write that sends no mutating request, such as a test of a backend.
 */
export async function describeProvider(name, provider) {
  const operations = await listWriteOperations(providers.find((entry) => entry.name === name));

  test("every write operation has a case", () => {
    const covered = new Set(provider.cases.map(([operation]) => `${name}.${operation}`));
    expect([...covered].sort()).toEqual(operations.map(({ id }) => id).sort());
  });

  for (const [shortId, args = {}, options = {}] of provider.cases) {
    const operation = operations.find(({ id }) => id === `${name}.${shortId}`);
    const open = () => openCase(name, provider, operation, args, options);

    describe(`${shortId}(${Object.keys(args).join(", ")})`, () => {
      if (options.irreversible) test("writes, and has no undo", async () => writeIrreversibly(await open()));
      else test("writes, repeats and undoes", async () => writeRepeatUndo(await open()));
      if (!provider.testLostMessages) return;
      test("is confirmed after a lost reply, and not sent again", async () => loseReply(await open()));
      test("is not confirmed after a lost request", async () => loseRequest(await open()));
    });
  }
}

export async function listWriteOperations(entry) {
  const { operations } = await entry.load();
  return operations.filter(({ effect, undoOnly }) => effect !== "read" && !undoOnly);
}

/** Sorts a list whose order means nothing to the provider. */
export function sortByJson(list) {
  return list.toSorted((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
}

async function writeRepeatUndo(subject) {
  const before = await subject.snapshot();
  const first = await expectWrite(subject);
  const written = await subject.snapshot();
  expect(listChanges(before, written), "changes after the write").not.toEqual([]);

  const second = await expectRepeat(subject);
  const changes = listChanges(written, await subject.snapshot());
  if (subject.repeat === "acts again") {
    expect(changes, "changes after the repeat").not.toEqual([]);
    await expectUndo(subject, second, written);
  } else {
    expect(changes, "changes after the repeat").toEqual([]);
  }

  await expectUndo(subject, first, before);
}

async function writeIrreversibly(subject) {
  const before = await subject.snapshot();
  const result = await expectWrite(subject);
  const written = await subject.snapshot();
  if (subject.stateless || subject.readOnly)
    expect(listChanges(before, written), "changes after the write").toEqual([]);
  else expect(listChanges(before, written), "changes after the write").not.toEqual([]);

  expect(await subject.undo(result)).toMatchObject({ outcome: "refused", sent: [] });
}

async function loseReply(subject) {
  const before = await subject.snapshot();
  subject.sim.inject({ kind: "drop", apply: true, mutating: true });
  const result = await expectWrite(subject);
  expect(result.sent).toHaveLength(1);
  if (subject.irreversible) return;

  expect(listChanges(before, await subject.snapshot()), "changes after the write").not.toEqual([]);
  subject.sim.clearFaults();
  await expectUndo(subject, result, before);
}

async function loseRequest(subject) {
  subject.sim.inject({ kind: "drop", mutating: true });
  const result = await subject.write({ wait: 0 });
  expect(result.outcome, result.message).toBe("indeterminate");
  expect(result.sent).toHaveLength(1);
}

async function expectWrite({
  write,
  checkRequests,
  outcome,
  planned = false,
  irreversible = false,
  readOnly = false,
}) {
  const result = await write();
  expectOutcome(result, outcome);
  expect(result.planned, "the write was planned").toBe(planned);
  expect(result.undoable, "the write is undoable").toBe(!irreversible);
  expect(result.sent.length === 0, "the write sent no mutating request").toBe(readOnly);
  checkRequests(result.requests);
  return result;
}

async function expectRepeat({ write, repeat, outcome, sentByRepeat = [] }) {
  const result = await write();
  const sent = result.sent.filter((request) => !sentByRepeat.includes(request));
  if (repeat) {
    expectOutcome(result, repeat === "rejected" ? "failed" : outcome);
    expect(sent, "requests of the repeat").not.toEqual([]);
  } else {
    expect(result.reason ?? result.outcome, result.message).toBeOneOf(["ok", "conflict", "not_found"]);
    expect(sent, "requests of the repeat").toEqual([]);
  }
  return result;
}

async function expectUndo({ undo, snapshot }, result, state) {
  expectOutcome(await undo(result));
  expect(listChanges(state, await snapshot()), "changes after the undo").toEqual([]);
}

/** The differences between two states, a line each. */
function listChanges(from, to) {
  return diff(from, to).map(
    ({ path, oldValue, value }) =>
      `${path.join(".")}: ${JSON.stringify(oldValue)} → ${JSON.stringify(value)}`,
  );
}

const VERIFICATIONS = { ok: "confirmed", accepted: "unavailable" };

function expectOutcome({ outcome, verification, message }, expected = "ok") {
  expect(outcome, message).toBeOneOf([expected].flat());
  if (outcome in VERIFICATIONS) expect(verification).toBe(VERIFICATIONS[outcome]);
}

/** Starts a simulator and an engine, and returns the case's options with the calls that a test makes. */
async function openCase(name, provider, operation, args, options) {
  const { sim, connection } = await provider.start(options);
  // A probe would look up the seed data's public domains.
  const stack = openStack({ main: connection }, { env: { STACKHAND_PROBES: "off" } });

  const omitVolatile = (key, value) => (provider.volatile.includes(key) ? undefined : value);
  const snapshot = async () =>
    JSON.parse(JSON.stringify(await provider.state(sim), omitVolatile), provider.normalize);

  /** Calls a tool, and applies its plan. The result gains `planned`, its `requests`, and the mutating ones as `sent`. */
  async function call(tool, toolArgs, more) {
    const earlier = new Set(sim.requests);
    const listRequests = () => sim.requests.filter((request) => !earlier.has(request));
    const listSent = () =>
      listRequests()
        .filter(({ mutating }) => mutating)
        .map(({ method, path }) => `${method} ${path}`);
    const before = options.runsCommands && (await snapshot());
    const answer = await stack.call(tool, { ...toolArgs, ...more });
    const planned = answer.outcome === "planned";
    if (planned && before) expect(await snapshot(), "the state after a plan").toEqual(before);
    else if (planned) expect(listSent(), "requests sent for a plan").toEqual([]);
    const result = planned ? await stack.apply(answer, more) : answer;
    for (const secret of provider.secrets ?? [])
      expect(JSON.stringify([answer, result])).not.toContain(secret);
    return { ...result, planned, requests: listRequests(), sent: listSent() };
  }

  await options.given?.(sim, async (shortId, given) =>
    expectOutcome(await call("write_operation", { operation: `${name}.${shortId}`, args: given })),
  );
  const request = { operation: operation.id, args: typeof args === "function" ? args(sim) : args };
  return {
    ...options,
    sim,
    write: (more) => call("write_operation", request, more),
    undo: ({ change }) => call("undo", { change }),
    snapshot,
    sentByRepeat: provider.sentByRepeat,
    checkRequests: (requests) => provider.checkRequests?.(requests, operation),
  };
}
