import { Problem } from "../../../core/problem.ts";
import { callTo, type OperationArgs } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { hostsIn, urlsOf } from "../api/addresses.ts";
import { stateOf } from "../api/status.ts";
import { listWorkloads, readWorkload, type Workload } from "../api/workloads.ts";
import { type RoutedKind as Kind, missingDomains, readDomainHolder } from "../applications/domain-edits.ts";

type DomainEdit = Pick<OperationArgs[`coolify.update_${Kind}`], "add_domains" | "remove_domains">;

/** Gives a workload one more domain, taking it from any other that has it. Coolify's proxy learns of it by a restart. */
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
      if (other.uuid === id || !urlsOf(other).some((url) => isFor(domain, url))) continue;
      const dangers = [`${domain} is in use by "${other.name}", and would be taken from it.`];
      const holder = await readDomainHolder(context, otherKind, other.uuid);
      const remove_domains = holder.urls.filter((url) => isFor(domain, url));
      calls.push(...editing(otherKind, holder.row, { remove_domains }, dangers, true));
    }
  }
  const { urls } = await readDomainHolder(context, kind, id);
  const changes = calls.length > 0 || missingDomains(urls, [domain]).length > 0;
  return [...calls, ...editing(kind, row, { add_domains: [domain] }, [], changes)];
}

/** A URL with a path shares its domain with others. */
function isFor(domain: string, url: string): boolean {
  return hostsIn(url).includes(domain) && !/[^/]\/[^/]/.test(url);
}

/** The step names only this domain, so that it keeps what others add before its turn. */
function editing(kind: Kind, row: Workload, edit: DomainEdit, dangers: string[], changes: boolean) {
  const { uuid } = row;
  const update: SequenceCall = {
    ...callTo(`coolify.update_${kind}`, { uuid, ...edit }),
    dangers,
    group: uuid,
  };
  const restart = { ...callTo(`coolify.restart_${kind}`, { uuid }), group: uuid, activates: true };
  const isSettled = !changes || stateOf(row) === "exited";
  return isSettled ? [update] : [update, restart];
}
