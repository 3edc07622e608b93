import * as z from "zod";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { isSettled, KIND } from "../api/apps.ts";
import { ask, tell } from "../api/call.ts";
import { wasCancelled } from "./cancellations.ts";
import { learnAppSecrets } from "./logs.ts";

/** After these, an app that was running rests as `stopped` until a start with another request id. */
const FOLLOWED_BY_A_START = ["update", "reset", "backup", "restore"];
const CANCELLABLE = ["restart", "update", "reset"];
const PAST_CANCELLING = ["finalizing", "committed"];
const MIN_TIMEOUT_MS = 1000;

const flightShape = z.object({
  inFlight: z.boolean(),
  appStatus: z.string().nullable(),
  command: z.string().optional(),
  phase: z.string().optional(),
  requestId: z.string().optional(),
});
type Flight = z.output<typeof flightShape>;

/** An operation that the Hub runs in the background. A status of null is an app that is not installed. */
export interface BackgroundJob {
  urn: string;
  name: string;
  command: string;
  former: string | null;
  expected: string | null;
}

/** What was seen of an operation that the Hub is known to have taken. */
export interface Watch {
  requestId?: string;
  /** The app went down, to be started anew. */
  restarted?: boolean;
  /** It was seen in a phase that no cancel reaches. */
  committed?: boolean;
  /** The command of somebody else's operation on the app. */
  overtakenBy?: string;
  resting?: { status: string | null; since: number };
}

/** Evidence beyond the status. `done` is undefined where nothing can tell. */
export interface Proof {
  done: boolean | undefined;
  message: string;
  data?: JsonObject;
}

type Prove = (watch: Watch | undefined) => Promise<Proof | undefined>;

export function readFlight(context: Context, appUrn: string): Promise<Flight> {
  return ask(context, "get_operation_status", { appUrn }, flightShape);
}

export async function launch(context: Context, tool: string, args: JsonObject): Promise<Watch> {
  const reply = await tell(context, tool, args);
  return isJsonObject(reply) && typeof reply.requestId === "string" ? { requestId: reply.requestId } : {};
}

export function statusSentence(name: string, status: string | null): string {
  return `${name} is ${status?.replace("install_failed", "marked install_failed") ?? "not installed"}.`;
}

/** The Hub reports no outcome. So this waits until nothing is in flight and the status stays, and judges by that. */
export async function judgeCourse(
  context: Context,
  { state: course, receipt, delivery, sentAt }: Sent<JsonObject, BackgroundJob, Watch>,
  prove?: Prove,
): Promise<Check<Watch>> {
  const { name, urn, expected } = course;
  if (delivery === "unneeded") return { status: "confirmed", message: `${name} was already ${expected}.` };

  // Asked without the request id, which a follow-up start or a newer operation would not match.
  const flight = await readFlight(context, urn);
  const watch = observe(course, receipt, flight);
  const { appStatus: status, inFlight, command, phase } = flight;
  if (inFlight) {
    return {
      status: "pending",
      message: `The ${command} of ${name} is in the phase "${phase}".`,
      receipt: watch,
    };
  }
  if (Date.now() - (watch?.resting?.since ?? sentAt) < patienceFor(context, course, status)) {
    const message = `${statusSentence(name, status)} Waiting to see whether that lasts.`;
    return { status: "pending", message, receipt: watch };
  }
  const check = isSettled(status)
    ? await conclude(context, course, status, watch, await prove?.(watch))
    : stuck(context, course, status);
  return { ...check, receipt: watch };
}

/** Nothing, as long as no reply and no sighting shows that the Hub took the operation. */
function observe(course: BackgroundJob, known: Watch | undefined, flight: Flight): Watch | undefined {
  const { inFlight, command, requestId, appStatus: status } = flight;
  const isOurs = inFlight && (known?.requestId ? requestId === known.requestId : command === course.command);
  if (!known && !isOurs) return undefined;

  const watch = { ...known, resting: undefined };
  if (isOurs) watch.requestId ??= requestId;
  if (isOurs && PAST_CANCELLING.includes(String(flight.phase))) watch.committed = true;
  const isFollowUp = awaitsStart(course) && (inFlight ? command === "start" : status === "stopped");
  if (isFollowUp) watch.restarted = true;
  else if (inFlight && !isOurs && command !== "generate_env") watch.overtakenBy = command;
  if (inFlight) return watch;
  return {
    ...watch,
    resting: known?.resting?.status === status ? known.resting : { status, since: Date.now() },
  };
}

function awaitsStart({ command, former }: BackgroundJob): boolean {
  return former === "running" && FOLLOWED_BY_A_START.includes(command);
}

function patienceFor(
  { connection: { settleMs } }: Context,
  course: BackgroundJob,
  status: string | null,
): number {
  if (!isSettled(status)) return MIN_TIMEOUT_MS + 6 * settleMs;
  if (status === "stopped" && awaitsStart(course)) return MIN_TIMEOUT_MS + 2 * settleMs;
  return status === "running" && course.expected === "running" ? settleMs : 0;
}

async function conclude(
  context: Context,
  course: BackgroundJob,
  status: string | null,
  watch: Watch | undefined,
  proof: Proof | undefined,
): Promise<Check<Watch>> {
  const { name, urn, command, former, expected } = course;
  const message = [proof?.message, statusSentence(name, status)].filter(Boolean).join(" ");
  const { data, done } = proof ?? {};

  if (!watch && status === former && !done) {
    const leavesNoTrace = expected === former && done === undefined;
    return { status: leavesNoTrace ? "unavailable" : "untouched", message };
  }
  const mayBeCancelled = CANCELLABLE.includes(command) && status === former && !done && !watch?.committed;
  if (mayBeCancelled && watch?.requestId && (await wasCancelled(context, watch.requestId))) {
    return { status: "failed", message: `The ${command} was cancelled. ${statusSentence(name, status)}` };
  }
  // The status would be the same after the other operation alone.
  const provesNothing = watch?.overtakenBy && expected === former && !done;
  if (status === expected && done !== false && !provesNothing) {
    return { status: proof && done === undefined ? "unavailable" : "confirmed", message, data };
  }
  if (watch?.overtakenBy) {
    return {
      status: "mismatch",
      message: `Another operation (${watch.overtakenBy}) took over. ${message}`,
      data,
    };
  }
  if (status === null) {
    return {
      status: "failed",
      message: `The ${command} was cancelled. ${message}`,
      leftNothing: former === null,
    };
  }

  const target = context.ref(KIND, urn);
  const { failure } = await learnAppSecrets(context, urn);
  const cause = failure ? ` The Hub says: ${failure.message}` : "";
  const restart =
    status === "stopped" && former === "running" ? [{ targets: [target], action: "start" }] : [];
  return {
    status: "failed",
    message: `${done ? `${name} did not come back after the ${command}.` : `The ${command} failed.`} ${message}${cause}`,
    data,
    next: [{ tool: "logs", args: { target } }, ...restart.map((args) => ({ tool: "control", args }))],
  };
}

function stuck(context: Context, { name, urn }: BackgroundJob, status: string | null): Check<Watch> {
  const args = { appUrn: context.ref(KIND, urn) };
  return {
    status: "mismatch",
    message: `${name} stays ${status} with nothing in flight, as after a restart of the Hub. Cancelling resets that.`,
    next: [{ tool: "write_operation", args: { operation: "hub.cancel_operation", args } }],
  };
}

/** It came to rest in another status than the intended one, so there is nothing to reverse. */
export function fellShort({ state, receipt }: Sent<JsonObject, BackgroundJob, Watch>): boolean {
  return receipt?.resting !== undefined && receipt.resting.status !== state.expected;
}

/** For an undo. */
export async function statusDrift(context: Context, { state }: Sent<JsonObject, BackgroundJob, Watch>) {
  const { appStatus } = await readFlight(context, state.urn);
  return appStatus === state.expected ? undefined : statusSentence(state.name, appStatus);
}
