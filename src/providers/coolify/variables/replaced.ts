import type { Context } from "../../../catalog/context.ts";
import { isSecretName, secretsIn } from "../../../redact/variables.ts";
import { type VariableRow, valuesOf } from "../api/variables.ts";

/** A resource's id or a commit looks random, and has to stay readable in later results. */
const IDENTIFIER = /\b(?:[a-z0-9]{24}|[0-9a-f]{40})\b/;

/** A container keeps a replaced value until it is redeployed, and may print it when Coolify no longer lists it. */
export function rememberReplaced({ redactor }: Context, row: VariableRow | undefined): void {
  if (!row) return;
  for (const value of valuesOf(row)) {
    const certain = isSecretName(row.key) || value.includes("://");
    for (const secret of secretsIn(row.key, value)) {
      if (certain || !IDENTIFIER.test(secret)) redactor.remember(secret);
    }
  }
}
