import { mapValues } from "../../core/collections.ts";
import { parseRef } from "../../core/ref.ts";
import { isJsonObject, type JsonObject, type Table, toTable } from "../../core/result.ts";
import { memberOf, type Schema, schemaOf } from "../../provider-api/schema.ts";
import { isMarked } from "../../provider-api/secret-arguments.ts";
import { filledIn, type OutputRef } from "../../provider-api/sequence.ts";
import { MASK, Revealed } from "../../redact/mask.ts";
import type { FieldPath } from "../../redact/redactor.ts";
import type { RunningStep } from "../steps/types.ts";
import { sizeOf } from "./fit-result.ts";

/** More would push the plan's dangers out of an agent's result. */
const MAX_BYTES_FOR_AGENTS = 1000;

/**
 * Who reads a plan. An `approver` is a person at the terminal or in the dashboard. A `client` is the agent's MCP client,
 * which shows the approval prompt. It only gets values that the agent wrote, since the agent may be able to read them.
 */
export type Reader = "agent" | "client" | "approver";

/** The arguments of the unsent steps, except those that the target or the diff already shows. */
export function sentArguments(steps: RunningStep[], reader: Reader): Table | undefined {
  const unsent = steps.filter(({ record }) => record.progress === "unsent");
  const rows = unsent.flatMap((step, index) =>
    argumentsOf(step, reader).map((row) => ({ ...(unsent.length > 1 && { step: index + 1 }), ...row })),
  );
  return rows.length > 0 ? toTable(rows) : undefined;
}

export function argumentsOf(step: RunningStep, reader: Reader): JsonObject[] {
  const { operation, record, sealed } = step;
  const { takes = [], literal } = sealed.request;
  const args = takes.reduce((shown, input) => filledIn(shown, input, sourceOf(input)), sealed.request.args);
  // An undo or a resumed workflow sends values from the journal. Its diff shows as much of them as an agent may see.
  if (sealed.unchanged || (literal && reader !== "approver")) return [];
  const ids = parseRef(record.target ?? "")?.id.split("/") ?? [];

  return Object.entries(args).flatMap(([argument, given]) => {
    if (takes.some(({ into, replaces }) => into[0] === argument && into.length === 1 && !replaces))
      return { argument, value: given };
    const value = show(step, reader, given, memberOf(schemaOf(operation.args), argument), [argument], args);
    const isInDiff = !(value instanceof Revealed) && record.diff.some(({ field }) => field === argument);
    const namesTarget = [record.target, ...ids].some((id) => id === given);
    if (given === undefined || isInDiff || namesTarget) return [];
    const bytes = sizeOf(value);
    const isTooLong = reader === "agent" && bytes > MAX_BYTES_FOR_AGENTS;
    return {
      argument,
      value: isTooLong ? `(${bytes} bytes, which the person who approves is shown)` : value,
    };
  });
}

function sourceOf({ from }: OutputRef): string {
  return `(from the step that makes the ${from})`;
}

function show(
  step: RunningStep,
  reader: Reader,
  value: unknown,
  schema: Schema,
  path: FieldPath,
  owner: JsonObject,
): unknown {
  // Bypass the redactor. Otherwise a command could be hidden from the approver as text that looks like a password.
  if (isMarked(schema, "script")) return reader === "agent" ? masked(value) : new Revealed(value);

  if (isMarked(schema, "secret") || step.handle.provider.isSecretField(path, owner)) return masked(value);
  if (Array.isArray(value))
    return value.map((item, index) => show(step, reader, item, memberOf(schema), [...path, index], owner));
  if (!isJsonObject(value)) return value;
  return mapValues(value, (item, key) =>
    show(step, reader, item, memberOf(schema, key), [...path, key], value),
  );
}

function masked(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(masked);
  if (isJsonObject(value)) return mapValues(value, masked);
  return value === null || value === "" || typeof value === "boolean" ? value : MASK;
}
