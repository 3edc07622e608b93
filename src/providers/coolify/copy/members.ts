import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { secretsIn } from "../../../redact/variables.ts";
import { textOf } from "../api/variable-format/compose-syntax.ts";
import { unquote } from "../api/variable-format/delivery.ts";
import { decode, decodedValue } from "../api/variable-format/encoding.ts";
import { sharedReferencesIn, valuesFilledIn } from "../api/variable-format/references.ts";
import { readVariables, type VariableRow } from "../api/variables.ts";
import { listWorkloads, WORKLOAD_KINDS, type Workload, type WorkloadKind } from "../api/workloads.ts";

export interface Listed {
  kind: WorkloadKind;
  row: Workload;
}

/** A workload of an environment, with its variables. */
export interface Member extends Listed {
  variables: MemberVariable[];
}

export interface MemberVariable {
  row: VariableRow;
  /** As it was given, with shared variables filled in. Undefined if Coolify hides it, or one that it refers to. */
  value?: string;
  /** Compose fills in a `$NAME` in the value. */
  interpolates: boolean;
  secrets: string[];
}

export function requirePermitted({ permits }: Context, operation: Parameters<Context["permits"]>[0]): void {
  if (!permits(operation))
    throw new Problem(
      "capability",
      `Copying an environment needs ${operation}, which this caller is not allowed.`,
    );
}

export async function listAll(context: Context): Promise<Listed[]> {
  const lists = WORKLOAD_KINDS.map(async (kind) => {
    requirePermitted(context, `coolify.list_${kind}s`);
    return (await listWorkloads(context, kind)).map((row) => ({ kind, row }));
  });
  return (await Promise.all(lists)).flat();
}

export async function readMembers(context: Context, all: Listed[], environment: number): Promise<Member[]> {
  const members: Member[] = [];
  for (const { kind, row } of all.filter((each) => each.row.environment_id === environment)) {
    requirePermitted(context, `coolify.list_${kind}_variables`);
    const rows = await readVariables(context, kind, row.uuid);
    const isHidden = rows.some(({ value, is_shown_once }) => value === undefined && !is_shown_once);
    if (isHidden || (kind === "application" && row.custom_labels === undefined)) {
      throw new Problem(
        "permission_denied",
        `Coolify hides the variables and settings of "${row.name}". Give the token the ability read:sensitive.`,
      );
    }
    members.push({ kind, row, variables: rows.map((variable) => describeVariable(kind, variable)) });
  }
  return members;
}

function describeVariable(kind: WorkloadKind, row: VariableRow): MemberVariable {
  const hidden = { row, interpolates: false, secrets: [] };
  if (row.value === undefined) return hidden;
  const stored = { ...row, value: row.value ?? "" };
  const isShared = sharedReferencesIn(stored.value).length > 0;
  if (isShared && typeof row.real_value !== "string") return hidden;
  const resolved = isShared ? unquote(stored, row.real_value ?? "") : stored;
  if (sharedReferencesIn(resolved.value).length > 0) return hidden;

  const value = decodedValue(kind, resolved);
  const shared = [...valuesFilledIn(stored.value, resolved.value)];
  const secrets = [[row.key, value], ...shared].flatMap(([name = "", text = ""]) => secretsIn(name, text));
  return {
    row,
    value,
    interpolates: textOf(decode(kind, resolved)) === undefined,
    secrets: secrets.filter((secret) => secret && !secret.startsWith("$")),
  };
}
