import { isJsonObject, type JsonObject } from "../core/result.ts";
import { type Redactor, variableName } from "../redact/redactor.ts";
import type { Operation } from "./operation.ts";
import { memberOf, type Schema, schemaOf, variantsOf } from "./schema.ts";

export function isMarked(schema: Schema, mark: "secret" | "script" | "mixed"): boolean {
  return variantsOf(schema).some((variant) => variant[mark]);
}

export function takesSecrets({ args }: Operation): boolean {
  const holds = (schema: Schema): boolean =>
    variantsOf(schema).some(
      ({ secret, items, properties = {}, additionalProperties }) =>
        secret ||
        [items, additionalProperties, ...Object.values(properties)].some(
          (member) => typeof member === "object" && holds(member),
        ),
    );
  return holds(schemaOf(args));
}

/** Registers for masking the arguments that an operation marks as secret. */
export function learnSecretArguments(redactor: Redactor, operation: Operation, args: JsonObject): void {
  const walk = (name: string, value: unknown, schema: Schema, inSecret: boolean): void => {
    const secret = inSecret || isMarked(schema, "secret");
    if (typeof value === "string" && secret) redactor.learnVariable(name, value);
    if (Array.isArray(value)) for (const item of value) walk(name, item, memberOf(schema), secret);
    if (!isJsonObject(value)) return;
    for (const [key, member] of Object.entries(value))
      walk(variableName(key, value), member, memberOf(schema, key), secret);
  };
  walk("", args, schemaOf(operation.args), false);
}
