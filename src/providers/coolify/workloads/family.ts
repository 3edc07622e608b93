import type { Context } from "../../../catalog/context.ts";
import type { Fields } from "../../../core/result.ts";
import { listWorkloads, readWorkload, type Workload, type WorkloadKind } from "../api/workloads.ts";
import type { Family } from "../families/family.ts";
import type { FieldRules } from "../families/fields.ts";
import { record } from "../families/request.ts";
import { learnSecretsOfRecord } from "../logs/secrets.ts";

export function workloadFamily(kind: WorkloadKind, fields?: FieldRules): Family {
  return {
    noun: kind,
    kind,
    param: "uuid",
    fields,
    list: (context) => listWorkloads(context, kind),
    get: (context, args) => readRecord(context, kind, args),
  };
}

export async function readRecord(context: Context, kind: WorkloadKind, args: Fields): Promise<Fields> {
  const row = await ownerOf(context, kind, args);
  // A text that is about to be written counts too, since the journal will show it.
  await learnSecretsOfRecord(context, kind, row, args);
  // An application's flags are written beside its columns, and read under `settings`.
  return { ...record.catch({}).parse(row.settings), ...row };
}

/** The workload that the argument `uuid` stands for. */
export function ownerOf(context: Context, kind: WorkloadKind, { uuid }: Fields): Promise<Workload> {
  return readWorkload(context, kind, String(uuid));
}

export function aOrAn(kind: WorkloadKind): string {
  return kind === "application" ? "an application" : `a ${kind}`;
}
