import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { isSecretName, secretsIn } from "../../../redact/variables.ts";
import { readVariables, storedValue } from "../api/variables.ts";
import type { Workload, WorkloadKind } from "../api/workloads.ts";
import { CREDENTIAL_FIELD, DOCUMENT_FIELD, FREE_TEXT_FIELD } from "../secret-fields.ts";
import { dialledDatabases } from "./neighbours.ts";

/** `NAME=value`, `NAME: value` or `name value`, as compose files, Dockerfiles and database settings have them. */
const SETTING = /^[\s"'-]{0,40}(?:(?:ENV|ARG) )?([\w.]+)["']?[ =:]+["']?([^\s"'$][^\s"']*)/;

/** As htpasswd writes them, and with the doubled `$` of a compose file. */
const PASSWORD_HASH = /\$\$?(?:2[aby]|apr1|[156])\$[\w$./]{16,}/g;

const SHARED_VARIABLE_OPERATION = /_shared_[a-z]+_variable$/;

const HIDDEN =
  "Coolify hides some variables from this token, so only their look could give them away for masking.";

/**
 * Teaches the redactor what a workload could print. Call it before any of its logs is redacted.
 * Returns a caveat if some values were out of reach.
 */
export async function learnSecrets(context: Context, kind: WorkloadKind, row: Workload) {
  const { variables, caveats } = await learnOwnSecrets(context, kind, row);
  const { databases, caveat } = await dialledDatabases(context, row, variables);
  for (const database of databases) {
    learnRecord(context, database);
    caveats.push(await context.recall({ ref: context.ref("database", database.uuid) }));
  }
  if (variables.some(({ value, is_shared }) => is_shared || value?.includes("{{")))
    caveats.push(await context.recall({ operations: SHARED_VARIABLE_OPERATION }));
  return joined([...caveats, caveat]);
}

/** The same before a workload's record is shown, where it has a text that could repeat one of its variables. */
export async function learnSecretsOfRecord(
  context: Context,
  kind: WorkloadKind,
  row: Workload,
  edits: JsonObject = {},
) {
  return [row, edits].some(hasFreeText)
    ? joined((await learnOwnSecrets(context, kind, row)).caveats)
    : undefined;
}

function hasFreeText(fields: JsonObject): boolean {
  const hasText = Object.entries(fields).some(([field, value]) => value && FREE_TEXT_FIELD.test(field));
  return hasText || [fields.health_check_path, fields.git_repository].some((url) => /[?@]/.test(String(url)));
}

async function learnOwnSecrets(context: Context, kind: WorkloadKind, row: Workload) {
  learnRecord(context, row);
  const variables = await undefinedOn(readVariables(context, kind, row.uuid), "permission_denied");
  const areShown = variables?.every((variable) => storedValue(variable) !== undefined);
  // A container keeps a replaced value until it is redeployed, and its log for longer.
  const caveats = [areShown ? undefined : HIDDEN, await context.recall({ ref: context.ref(kind, row.uuid) })];
  return { variables: variables ?? [], caveats };
}

function learnRecord({ redactor }: Context, row: Workload): void {
  for (const [field, value] of Object.entries(row)) {
    if (typeof value !== "string") continue;
    if (CREDENTIAL_FIELD.test(field)) redactor.learnVariable(field, value);
    if (DOCUMENT_FIELD.test(field))
      for (const secret of secretsInDocument(value)) redactor.learnValue(secret);
  }
}

function joined(caveats: (string | undefined)[]): string | undefined {
  return [...new Set(caveats)].filter(Boolean).join(" ") || undefined;
}

export function secretsInDocument(document: string): string[] {
  const settings = document.split("\n").flatMap((line) => {
    const [, name = "", value = ""] = SETTING.exec(line) ?? [];
    if (name === "masterauth") return secretsIn("password", value);
    return isSecretName(name) ? secretsIn(name, value) : [];
  });
  return [...settings, ...(document.match(PASSWORD_HASH) ?? [])];
}
