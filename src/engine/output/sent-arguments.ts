import { mapValues } from "../../core/collections.ts";
import { parseRef } from "../../core/ref.ts";
import { isJsonObject, type JsonObject, type Table, toTable } from "../../core/result.ts";
import { memberOf, type Schema, schemaOf } from "../../provider-api/schema.ts";
import { isMarked } from "../../provider-api/secret-arguments.ts";
import { MASK, Revealed } from "../../redact/mask.ts";
import type { FieldPath } from "../../redact/redactor.ts";
import type { RunningStep } from "../steps/prepare.ts";
import { sizeOf } from "./fit-result.ts";

/** More would push the plan's dangers out of an agent's result. */
const MAX_BYTES_FOR_AGENTS = 1000;

/**
 * Who reads a plan. An `approver` is a person at the terminal or in the dashboard. A `client` puts the question to
 * a person, but belongs to the agent, so it is shown only what the agent wrote.
 */
export type Reader = "agent" | "client" | "approver";

/** The arguments of the steps to come that neither their target nor their diff shows. */
export function sentArguments(works: RunningStep[], reader: Reader): Table | undefined {
  const unsent = works.filter(({ step }) => step.progress === "unsent");
  const rows = unsent.flatMap((work, index) =>
    argumentsOf(work, reader).map((row) => ({ ...(unsent.length > 1 && { step: index + 1 }), ...row })),
  );
  return rows.length > 0 ? toTable(rows) : undefined;
}

export function argumentsOf(work: RunningStep, reader: Reader): JsonObject[] {
  const { operation, step, secrets } = work;
  const { args, takes = [], literal } = secrets.request;
  // An undo or a resumed workflow sends values from the journal. Its diff shows as much of them as an agent may see.
  if (secrets.unchanged || (literal && reader !== "approver")) return [];
  const ids = parseRef(step.target ?? "")?.id.split("/") ?? [];

  return Object.entries(args).flatMap(([argument, given]) => {
    const handover = takes.find(({ into }) => into[0] === argument && into[1] === undefined);
    if (handover) return { argument, value: `(from the step that makes the ${handover.from})` };
    const value = show(work, reader, given, memberOf(schemaOf(operation.args), argument), [argument], args);
    const isInDiff = !(value instanceof Revealed) && step.diff.some(({ field }) => field === argument);
    const namesTarget = [step.target, ...ids].some((id) => id === given);
    if (given === undefined || isInDiff || namesTarget) return [];
    const bytes = sizeOf(value);
    const isTooLong = reader === "agent" && bytes > MAX_BYTES_FOR_AGENTS;
    return {
      argument,
      value: isTooLong ? `(${bytes} bytes, which the person who approves is shown)` : value,
    };
  });
}

function show(
  work: RunningStep,
  reader: Reader,
  value: unknown,
  schema: Schema,
  path: FieldPath,
  owner: JsonObject,
): unknown {
  // Past the redactor too, or a command could hide behind text that looks like a password.
  if (isMarked(schema, "script")) return reader === "agent" ? masked(value) : new Revealed(value);

  if (isMarked(schema, "secret") || work.handle.provider.isSecretField(path, owner)) return masked(value);
  if (Array.isArray(value))
    return value.map((item, index) => show(work, reader, item, memberOf(schema), [...path, index], owner));
  if (!isJsonObject(value)) return value;
  return mapValues(value, (item, key) =>
    show(work, reader, item, memberOf(schema, key), [...path, key], value),
  );
}

function masked(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(masked);
  if (isJsonObject(value)) return mapValues(value, masked);
  return value === null || value === "" || typeof value === "boolean" ? value : MASK;
}
