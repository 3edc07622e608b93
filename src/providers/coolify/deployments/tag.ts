import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { storedCheck } from "../../../provider-api/stored.ts";
import type { Check, Prepared } from "../../../provider-api/write.ts";
import { text } from "../api/shapes.ts";
import { UNREADABLE } from "../api/watch.ts";
import { checkRelaunch } from "../lifecycle/running.ts";
import { WORST_FIRST } from "./finished.ts";
import { findRequestedDeployment, followDeployment } from "./follow.ts";
import { type Progress, storedProgress } from "./state.ts";
import { dangersOfTag, readTagged, storedTagged, type Tagged } from "./tagged.ts";

/** Each member costs a request at every check. */
const MAX_CHECKED_AT_ONCE = 4;
const MAX_LOGS_SHOWN = 2;

const reply = z.object({
  message: z.union([z.array(z.string()), z.string()]),
  details: z.array(z.object({ resource_uuid: z.string(), deployment_uuid: text })).optional(),
});

const storedState = z.object({ tagged: storedTagged.optional() });
type State = z.infer<typeof storedState>;

/** One resource that has the tag, with the result of its last check. */
const storedMember = z.object({
  kind: z.enum(["application", "service"]),
  uuid: z.string(),
  name: z.string(),
  wasUp: z.boolean().optional(),
  last: storedCheck.extend({ receipt: storedProgress.optional() }),
});
type Member = z.infer<typeof storedMember>;

function toMember(
  kind: Member["kind"],
  row: Omit<Member, "kind" | "last">,
  receipt: Progress | undefined,
): Member {
  const last: Check<Progress> = receipt
    ? { status: "pending", message: `"${row.name}" has not been checked yet.`, receipt }
    : { status: "failed", message: `Coolify queued no deployment of "${row.name}".` };
  return { kind, uuid: row.uuid, name: row.name, wasUp: row.wasUp, last };
}

function serviceMembers(tagged: Tagged | undefined): Member[] {
  return (tagged?.services ?? []).map((service) => toMember("service", service, {}));
}

async function prepare(context: Context, args: { tag: string; force?: boolean }): Promise<Prepared<State>> {
  const tagged = await readTagged(context, args.tag);
  const affected = [
    ...(tagged?.applications ?? []).map((row) => ({ kind: "application", ...row })),
    ...(tagged?.services ?? []).map((row) => ({ kind: "service", ...row })),
  ];
  if (tagged?.services && affected.length === 0) {
    throw new Problem(
      "not_found",
      `No application or service has the tag "${args.tag}". Check it in Coolify.`,
    );
  }
  const broken = tagged?.applications.find(({ faults }) => faults?.length);
  const [only, other] = affected;
  return {
    target: only && !other ? context.ref(only.kind, only.uuid) : undefined,
    interrupts:
      tagged?.applications.some((row) => row.interrupted) || tagged?.services?.some((row) => row.wasUp),
    obstacle: broken && {
      message: `In "${broken.name}": ${broken.faults?.join(" ")} Fix its compose file, and deploy it alone first.`,
    },
    title: `${args.force ? "rebuild" : "deploy"} everything tagged ${args.tag}`,
    diff: affected.map(({ kind, name }) => ({ field: `${kind} ${name}`, after: "redeployed" })),
    affects: affected.map(({ kind, uuid }) => context.ref(kind, uuid)),
    dangers: dangersOfTag(tagged),
    state: { tagged },
  };
}

async function send(context: Context, args: { tag: string; force?: boolean }, { tagged }: State) {
  const query = { tag: args.tag, force: args.force || undefined };
  const { details = [] } = await context.http.json({ method: "POST", path: "/deploy", query }, reply);
  const names = new Map(tagged?.applications.map(({ uuid, name }) => [uuid, name]));
  const queued = new Map(details.map((entry) => [entry.resource_uuid, entry.deployment_uuid]));
  const applications = [...new Set([...names.keys(), ...queued.keys()])].map((uuid) => {
    const deployment = queued.get(uuid);
    return toMember(
      "application",
      { uuid, name: names.get(uuid) ?? uuid },
      deployment ? { deployment } : undefined,
    );
  });
  return [...applications, ...serviceMembers(tagged)];
}

/** After a lost reply, or a queue that filled up midway, the histories show which deployments were made. */
async function findQueuedMembers(context: Context, tagged: Tagged): Promise<Member[] | undefined> {
  const members: Member[] = [];
  for (const { uuid, name, newest } of tagged.applications) {
    if (newest === undefined) return undefined;
    const deployment = await findRequestedDeployment(context, { uuid, name, newest });
    members.push(toMember("application", { uuid, name }, deployment ? { deployment } : undefined));
  }
  return members.length > 0 ? members : undefined;
}

async function checkMember(
  context: Context,
  { kind, uuid, name, wasUp = false, last }: Member,
  sentAt: number,
  tagged: Tagged,
) {
  const containers = tagged.containers?.[uuid];
  const progress = last.receipt ?? {};
  if (kind === "service") return checkRelaunch(context, { kind, uuid, wasUp, containers }, sentAt, progress);
  const app = { uuid, name, newest: 0, containers };
  const check = await followDeployment(context, app, progress);
  // On this route a full queue is an error, so an id that was never stored means a skipped duplicate.
  return check.reason === "rate_limited" ? followDeployment(context, app, { skipped: true }) : check;
}

function summarizeMembers(context: Context, members: Member[], tagged: Tagged): Check<Member[]> {
  const having = (status: Check["status"]) => members.filter(({ last }) => last.status === status);
  const unconfirmed = members.filter(({ last }) => last.status !== "confirmed");
  const worst = WORST_FIRST.find((status) => having(status).length > 0);
  const logs = having("failed").flatMap(({ name, last }) =>
    last.data?.untrusted_log ? [`${name}:\n${last.data.untrusted_log}`] : [],
  );
  return {
    status: worst ?? "unavailable",
    message: [
      `${having("confirmed").length} of ${members.length} are deployed and up.`,
      ...unconfirmed.slice(0, 5).map(({ last }) => last.message),
    ].join(" "),
    receipt: members,
    data: {
      resources: members.map(({ kind, uuid, name, last }) => ({
        ref: context.ref(kind, uuid),
        name,
        result: last.status,
      })),
      untrusted_log: logs.slice(0, MAX_LOGS_SHOWN).join("\n\n") || undefined,
    },
    unchecked: tagged.services
      ? undefined
      : [{ source: "services", message: "Services with this tag, if there are any, were not checked." }],
    next: unconfirmed.flatMap(({ last }) => last.next ?? []).slice(0, 5),
  };
}

export const deployTag = defineWrite({
  id: "coolify.deploy_tag",
  summary: "Deploy every application and service that has a tag",
  keywords: "redeploy group all",
  method: "POST",
  path: "/deploy",
  effect: "write",
  blockedByHalfDone: true,
  args: z.strictObject({
    tag: z
      .string()
      .trim()
      .regex(/^[^,]+$/, "Give one tag; Coolify reads a comma as a list of tags"),
    force: z.boolean().optional().describe("Rebuild without the cache"),
  }),
  stored: { state: storedState, receipt: z.array(storedMember) },
  prepare,
  send,
  async check(context, { state: { tagged }, receipt, sentAt }): Promise<Check<Member[]>> {
    if (!tagged) return UNREADABLE;
    let members = receipt;
    if (!members) {
      const found = await findQueuedMembers(context, tagged);
      if (!found)
        return {
          status: "unavailable",
          message: "It is not known which resources Coolify deployed. Check their histories.",
        };
      if (found.every(({ last }) => last.status === "failed")) {
        return { status: "untouched", message: "No application with this tag has a new deployment." };
      }
      members = [...found, ...serviceMembers(tagged)];
    }
    const watched = members.filter(({ last }) => last.status === "pending").slice(0, MAX_CHECKED_AT_ONCE);
    const seen = await Promise.all(
      members.map(async (one) =>
        watched.includes(one) ? { ...one, last: await checkMember(context, one, sentAt, tagged) } : one,
      ),
    );
    return summarizeMembers(context, seen, tagged);
  },
});
