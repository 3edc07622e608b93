import { didYouMean } from "../../core/nearest.ts";
import { Problem } from "../../core/problem.ts";
import { isJsonObject } from "../../core/result.ts";
import { readTarget, type Target } from "../resolve/targets.ts";
import type { CallScope } from "../runtime/call-scope.ts";

const VARIABLE_PREFIX = "env.";

/** The unmasked value of a resource's field (`a.b`) or variable (`env.NAME`, or just its name). */
export async function readSecretField(scope: CallScope, target: Target, field: string): Promise<string> {
  const { handle, kind, id, ref } = target;
  const known: string[] = [];

  if (!field.startsWith(VARIABLE_PREFIX)) {
    const { full } = await readTarget(scope, target);
    const value = field.split(".").reduce(member, full);
    if (typeof value === "string" || typeof value === "number") return String(value);
    known.push(...Object.keys(full));
  }

  if (kind.variables) {
    scope.rules(handle).require(kind.operations.variables);
    const name = field.startsWith(VARIABLE_PREFIX) ? field.slice(VARIABLE_PREFIX.length) : field;
    const variables = (await kind.variables(scope.context(handle), id)).filter(({ preview }) => !preview);
    const variable = variables.find((candidate) => candidate.name === name);
    if (variable?.value !== undefined) return variable.value;
    if (variable) {
      throw new Problem(
        "permission_denied",
        `The provider hides the value of ${name} on ${ref} from this connection's token.`,
      );
    }
    known.push(...variables.map((candidate) => VARIABLE_PREFIX + candidate.name));
  }

  throw new Problem(
    "not_found",
    `${ref} has no value at "${field}", or the provider hides it from this connection's token.${didYouMean(field, known)}`,
  );
}

function member(owner: unknown, key: string): unknown {
  if (Array.isArray(owner)) return owner[Number(key)];
  return isJsonObject(owner) && Object.hasOwn(owner, key) ? owner[key] : undefined;
}
