import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { dangerOfUrls, normalizeUrls, storedUrls } from "../api/domains.ts";
import { listWorkloads, readWorkload, type Workload, type WorkloadKind } from "../api/workloads.ts";
import type { FieldRule, FieldRules } from "../builders/fields.ts";
import { record } from "../builders/request.ts";
import type { ResourceType } from "../builders/resource-type.ts";
import { learnSecretsOfRecord } from "../logs/secrets.ts";

export function workloadType(kind: WorkloadKind, fields?: FieldRules): ResourceType {
  return {
    noun: kind,
    kind,
    param: "uuid",
    fields,
    list: (context) => listWorkloads(context, kind),
    get: (context, args) => readRecord(context, kind, args),
  };
}

export async function readRecord(
  context: Context,
  kind: WorkloadKind,
  args: JsonObject,
): Promise<JsonObject> {
  const row = await readOwner(context, kind, args);
  // Also learn the secrets in the arguments, since the journal will show the text that is about to be written.
  await learnSecretsOfRecord(context, kind, row, args);
  // An application's flags are top-level fields in a write, but are nested under `settings` in a read.
  return { ...record.catch({}).parse(row.settings), ...row };
}

/** Reads the workload whose id is in `uuid`. */
export function readOwner(context: Context, kind: WorkloadKind, { uuid }: JsonObject): Promise<Workload> {
  return readWorkload(context, kind, String(uuid));
}

export function withArticle(kind: WorkloadKind): string {
  return kind === "application" ? "an application" : `a ${kind}`;
}

export const urlsRule: FieldRule = { read: storedUrls, normalize: normalizeUrls, danger: dangerOfUrls };
