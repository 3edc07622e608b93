import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { decode, wouldBeTrimmed } from "../api/variable-format/encoding.ts";
import { sharedReferencesIn } from "../api/variable-format/references.ts";
import { readVariables } from "../api/variables.ts";
import {
  listWorkloads,
  readWorkload,
  WORKLOAD_KINDS,
  type Workload,
  type WorkloadKind,
} from "../api/workloads.ts";
import { dangersOfEncoding } from "./choose-encoding.ts";
import { labelOf } from "./edits.ts";
import { whyInvalidValue } from "./plan-edit.ts";
import { recipientOf, routeTo } from "./recipient.ts";

/** Each workload costs a request, and Coolify allows 200 a minute. */
const MAX_WORKLOADS_READ = 50;
/** A value without these characters arrives unchanged on every path. */
const SPECIAL = /["'\\$`#\t\r\n]/;

/** Coolify pastes a shared value into each variable that refers to it, so the value cannot be escaped. */
export function requireStorable(key: string, value: string): void {
  const why = wouldBeTrimmed(value)
    ? "Coolify trims whitespace from both ends of a shared variable. Leave that out, or give the value to each resource with set_env."
    : whyInvalidValue(key, value);
  if (why) throw new Problem("invalid_arguments", `The shared variable would not arrive as given. ${why}`);
}

async function checkReferrer(
  context: Context,
  kind: WorkloadKind,
  { uuid, name }: Workload,
  reference: string,
  value: string,
) {
  const rows = await readVariables(context, kind, uuid);
  const referring = rows.flatMap((row) =>
    row.value && sharedReferencesIn(row.value).includes(reference) ? { ...row, value: row.value } : [],
  );
  const isHidden = rows.some((row) => row.value === undefined && (row.is_shared || !row.is_shown_once));
  const recipient = referring.length > 0 && recipientOf(kind, await readWorkload(context, kind, uuid));
  const shared = new Map([[reference, value]]);
  const mangled = referring.filter(
    (row) =>
      recipient &&
      dangersOfEncoding(routeTo(recipient, row.key, row), row, decode(kind, row), shared)?.length !== 0,
  );
  return {
    mangled: mangled.map((row) => `${labelOf(row)} of ${kind} "${name}"`),
    hidden: isHidden ? [`"${name}"`] : [],
  };
}

/** The dangers of giving a shared variable this value, for the workloads that refer to it. */
export async function dangersForReferrers(
  context: Context,
  reference: string,
  value: string,
  isInScope: (workload: Workload) => boolean,
): Promise<string[]> {
  if (!SPECIAL.test(value)) return [];
  const lists = await Promise.all(
    WORKLOAD_KINDS.map(async (kind) =>
      (await listWorkloads(context, kind)).filter(isInScope).map((row) => ({ kind, row })),
    ),
  );
  const workloads = lists.flat();
  const fix = `Afterwards, set each to ${reference} again with set_env, which picks the flags that deliver it or says why none do.`;
  const unchecked = (whose: string) =>
    `The value has characters that only some flags deliver, and the variables of ${whose} could not be checked. ${fix}`;
  if (workloads.length > MAX_WORKLOADS_READ) return [unchecked(`${workloads.length} resources`)];

  const results = await Promise.all(
    workloads.map(({ kind, row }) => checkReferrer(context, kind, row, reference, value)),
  );
  const mangled = results.flatMap((result) => result.mangled).join(", ");
  const hidden = results.flatMap((result) => result.hidden).join(", ");
  return [
    ...(mangled
      ? [`The value would not arrive whole in ${mangled}, and can fail a deployment there. ${fix}`]
      : []),
    ...(hidden ? [unchecked(hidden)] : []),
  ];
}
