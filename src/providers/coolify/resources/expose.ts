import { Problem } from "../../../core/problem.ts";
import { callTo, type OperationArgs } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { hostsIn, urlsOf } from "../api/addresses.ts";
import { stateOf } from "../api/status.ts";
import { listWorkloads, readWorkload, type Workload } from "../api/workloads.ts";
import { type RoutedKind as Kind, missingDomains, readDomainHolder } from "../applications/domain-edits.ts";

type DomainEdit = Pick<OperationArgs[`coolify.update_${Kind}`], "add_domains" | "remove_domains">;

/**
 * The steps that add a domain to a workload, and remove it from any other. Coolify's proxy needs a restart to see it.
 */
export async function exposeCalls(
  context: Context,
  kind: Kind,
  id: string,
  domain: string,
): Promise<SequenceCall[]> {
  const row = await readWorkload(context, kind, id);
  if (stateOf(row) === "exited") {
    throw new Problem("conflict", `"${row.name}" is not running, so nothing would answer. Deploy it first.`, {
      next: [{ tool: "deploy", args: { targets: [context.ref(kind, id)] } }],
    });
  }
  const calls: SequenceCall[] = [];
  for (const otherKind of ["application", "service"] as const) {
    for (const other of await listWorkloads(context, otherKind)) {
      if (other.uuid === id || !urlsOf(other).some((url) => takesDomain(domain, url))) continue;
      const dangers = [`${domain} is in use by "${other.name}", and would be taken from it.`];
      const holder = await readDomainHolder(context, otherKind, other.uuid);
      const remove_domains = holder.urls.filter((url) => takesDomain(domain, url));
      calls.push(...editDomains(otherKind, holder.row, { remove_domains }, dangers, true));
    }
  }
  const { urls } = await readDomainHolder(context, kind, id);
  const hasChanges = calls.length > 0 || missingDomains(urls, [domain]).length > 0;
  return [...calls, ...editDomains(kind, row, { add_domains: [domain] }, [], hasChanges)];
}

/** Whether a URL takes the whole domain. A URL with a path shares its domain with others. */
function takesDomain(domain: string, url: string): boolean {
  return hostsIn(url).includes(domain) && !/[^/]\/[^/]/.test(url);
}

/** The update names only this domain, so it keeps any domain that someone else adds before the step runs. */
function editDomains(kind: Kind, row: Workload, edit: DomainEdit, dangers: string[], hasChanges: boolean) {
  const { uuid } = row;
  const update: SequenceCall = {
    ...callTo(`coolify.update_${kind}`, { uuid, ...edit }),
    dangers,
    group: uuid,
  };
  const restart = { ...callTo(`coolify.restart_${kind}`, { uuid }), group: uuid, activates: true };
  const needsRestart = hasChanges && stateOf(row) !== "exited";
  return needsRestart ? [update, restart] : [update];
}
