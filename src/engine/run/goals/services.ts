import pLimit from "p-limit";
import { groupBy } from "../../../core/collections.ts";
import { toProblem } from "../../../core/problem.ts";
import { parseRef } from "../../../core/ref.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { AnsweringSite, ServicesGoal } from "../../../provider-api/goal.ts";
import type { Check } from "../../../provider-api/write.ts";
import { isOverdue, type Timeout } from "../../../provider-kit/deadline.ts";
import { listSome } from "../../../topology/node.ts";
import { nameOf } from "../../../topology/paths.ts";
import { statusOfSite } from "../../queries/services.ts";
import type { CallScope } from "../../runtime/call-scope.ts";

/** How long a machine may take to boot and start its services: five minutes by default. */
const BOOT_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 60 };
const PROBES_AT_ONCE = 16;
const MAX_NAMED = 20;

interface Missing {
  /** A domain or a ref, for `diagnose`. */
  target: string;
  name: string;
}

export async function checkServices(
  scope: CallScope,
  context: Context,
  { sites, witnesses, names = witnesses }: ServicesGoal,
  since: number,
): Promise<Check> {
  if (sites.length > 0 && !context.probe) {
    const message = "Probes have been turned off, so it is not known whether the sites answer again.";
    return { status: "unavailable", message };
  }
  const missing = (await Promise.all([silentSites(context, sites), faultyAmong(scope, witnesses)])).flat();
  const [first] = missing;
  if (first) {
    const message = `But these are not back: ${listSome(missing.map(({ name }) => name))}.`;
    if (!isOverdue(context, since, BOOT_TIMEOUT)) return { status: "pending", message };
    return { status: "mismatch", message, next: [{ tool: "diagnose", args: { target: first.target } }] };
  }

  const found = [
    sites.length > 0 && `Answering again: ${listSome(sites.map(nameOf).sort(), MAX_NAMED)}.`,
    witnesses.length > 0 && `Running again: ${listSome(names, MAX_NAMED)}.`,
  ];
  const why = context.probe ? "No site answered a probe before the change" : "Probes are turned off";
  const unprobed = { source: "probe", message: `${why}, so only statuses were read, which can lag.` };
  return {
    status: "confirmed",
    message: found.filter(Boolean).join(" ") || "No connection knows of a service on it.",
    unchecked: sites.length === 0 && witnesses.length > 0 ? [unprobed] : [],
  };
}

async function silentSites({ probe }: Context, sites: AnsweringSite[]): Promise<Missing[]> {
  const limit = pLimit(PROBES_AT_ONCE);
  const missing = sites.map(async ({ status: before, ...target }) => {
    const status = probe && (await limit(() => statusOfSite(probe, target)));
    const isBack = status !== undefined && (status < 400 || before >= 400);
    return isBack ? [] : { target: target.domain, name: nameOf(target) };
  });
  return (await Promise.all(missing)).flat();
}

/** Lists each kind once. A provider that runs on the machine cannot be read until that has booted. */
async function faultyAmong(scope: CallScope, refs: string[]): Promise<Missing[]> {
  const parsed = refs.flatMap((ref) => parseRef(ref) ?? []);
  const lists = groupBy(parsed, ({ connection, kind }) => [`${connection}/${kind}`]);
  const missing = [...lists.values()].map(async (some): Promise<Missing[]> => {
    const { connection = "", kind = "" } = some[0] ?? {};
    const handle = await scope.connect(connection);
    const role = handle.provider.roles?.[kind];
    try {
      const resources = await scope.list(handle, handle.kind(kind), true);
      return some.flatMap(({ id }) => {
        const target = handle.ref(kind, id);
        const resource = resources.find((each) => each.id === id);
        const isGood = resource && (role?.faults?.(resource, target) ?? []).every(({ warning }) => warning);
        return isGood ? [] : { target, name: resource ? `${resource.name} (${resource.status})` : target };
      });
    } catch (error) {
      const name = `"${connection}" (${toProblem(error).reason})`;
      return [{ target: handle.ref(kind, some[0]?.id ?? ""), name }];
    }
  });
  return [...new Map((await Promise.all(missing)).flat().map((each) => [each.name, each])).values()];
}
