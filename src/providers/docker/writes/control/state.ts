import * as z from "zod";
import type { Context } from "../../../../provider-api/context.ts";
import type { Check, Sent } from "../../../../provider-api/write.ts";
import { KILLED } from "../../../../provider-kit/containers/state.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { findContainer } from "../../api/containers.ts";
import { describeRemoval, judgeStart, type StartCheck } from "../shared/coming-up.ts";
import { isActive } from "../shared/settings.ts";
import { type ControlAction, isAffected } from "./effects.ts";

/** A container, as it was before it was started, stopped or restarted. */
const member = z.object({
  id: z.string(),
  name: z.string(),
  state: z.string(),
  startedAt: z.number().optional(),
  restarts: z.number(),
  isAffected: z.boolean(),
  isJob: z.boolean().optional(),
});
export type Member = z.infer<typeof member>;

export const stored = {
  state: z.object({ members: z.array(member) }),
  /** When the engine was known to have acted, in milliseconds since the epoch. */
  receipt: z.number(),
};
type SentControl = Sent<unknown, z.infer<typeof stored.state>, number>;

export function toMember(action: ControlAction, container: ContainerDetail): Member {
  const { id, name, state, startedAt, restarts } = container;
  return { id, name, state, startedAt, restarts, isAffected: isAffected(action, container) };
}

function readMembers(context: Context, members: Member[]) {
  return Promise.all(
    members.map(async (before) => ({ before, now: await findContainer(context, before.id) })),
  );
}

function listNames(pairs: { before: Member }[]): string {
  return pairs.map(({ before }) => before.name).join(", ");
}

function hasBeenStarted(before: Member, now: ContainerDetail | undefined): boolean {
  return !now || now.startedAt !== before.startedAt || (before.state === "paused" && now.state === "running");
}

export async function checkStarted(context: Context, sent: SentControl): Promise<Check<number>> {
  const pairs = await readMembers(context, sent.state.members);
  const affected = pairs.filter(({ before }) => before.isAffected);
  const missed = affected.filter(({ before, now }) => !hasBeenStarted(before, now));
  const receipt = sent.receipt ?? Date.now();

  const checks: StartCheck[] = [];
  for (const { before, now } of pairs.filter((pair) => !missed.includes(pair))) {
    const wasRunning =
      !before.isAffected || (before.state === "paused" && now?.startedAt === before.startedAt);
    // A container that was left alone may have been up for long enough already.
    const since = before.isAffected ? receipt : Math.min(receipt, before.startedAt ?? receipt);
    const start = { since, isJob: before.isJob, restarts: wasRunning ? before.restarts : 0 };
    checks.push(now ? await judgeStart(context, now, start) : describeRemoval(before.name));
  }
  const failure = checks.find(({ status }) => status === "failed");
  if (missed.length > 0) {
    const message = `Not started: ${listNames(missed)}.`;
    if (failure) return { ...failure, message: `${failure.message} ${message}` };
    return { status: missed.length === affected.length ? "untouched" : "mismatch", message };
  }
  const confirmed = { status: "confirmed", message: checks.map(({ message }) => message).join(" ") } as const;
  return { ...(failure ?? checks.find(({ status }) => status === "pending") ?? confirmed), receipt };
}

function describeStop(before: Member, now: ContainerDetail | undefined): string {
  if (!now || now.state === "removing") return `${before.name} has stopped, and is deleted.`;
  if (!before.isAffected) return `${before.name} was already stopped.`;
  const wasKilled = now.exitCode === KILLED;
  return `${before.name} has stopped${wasKilled ? ": it ignored the stop signal, and was killed" : ""}.`;
}

export async function checkStopped(context: Context, { state }: SentControl): Promise<Check<number>> {
  const pairs = await readMembers(context, state.members);
  const active = pairs.filter(({ now }) => now && isActive(now));
  if (active.length === 0)
    return {
      status: "confirmed",
      message: pairs.map(({ before, now }) => describeStop(before, now)).join(" "),
    };
  const isAsBefore = pairs.every(
    ({ before, now }) => now && isActive(now) === isActive(before) && now.startedAt === before.startedAt,
  );
  return { status: isAsBefore ? "untouched" : "mismatch", message: `Still running: ${listNames(active)}.` };
}

/** An undo names containers, so it must not act on one that has taken the name since. */
export async function describeReplacement(context: Context, sent: SentControl): Promise<string | undefined> {
  const pairs = await readMembers(context, sent.state.members);
  const gone = pairs.filter(({ before, now }) => before.isAffected && now?.name !== before.name);
  return gone.length > 0 ? `Removed or replaced since: ${listNames(gone)}.` : undefined;
}
