import * as z from "zod";
import { messageOf, Problem } from "../core/problem.ts";
import { isJsonObject, isTable, type JsonObject, toTable, type Unchecked } from "../core/result.ts";
import { normalise, validate } from "../engine/resolve/arguments.ts";
import { locateOperation, type OperationRequest, resolveIds } from "../engine/resolve/operations.ts";
import { omissionsOf } from "../engine/resolve/partial-lists.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import { Echoes } from "../redact/echoes.ts";
import { findStackOperation } from "./stack-operation.ts";
import { connection, cursor, defineTool, operationArgs, text } from "./tool.ts";

/** Records with more distinct keys than this are too dissimilar for a table. */
const MAX_COLUMNS = 200;

export const readOperation = defineTool({
  name: "read_operation",
  needs: "read",
  description:
    "Run a read operation from search_operations. An id in args may also be a ref or an exact name.",
  positional: ["operation"],
  args: z.strictObject({
    operation: text,
    args: operationArgs,
    select: text.optional().describe("JMESPath"),
    cursor,
    connection,
  }),

  async run(scope, { cursor, ...request }) {
    const { data, message, unchecked, args } = await read(scope, request);
    const sent = new Echoes(args);
    const redact = (value: unknown) => scope.redactor.output(value, sent);
    const answer = { outcome: "ok", message, unchecked, paging: { query: request, cursor } } as const;
    if (request.select === undefined) return { ...answer, data: asTableIfRecords(data ?? null), redact };
    // Redact before selecting, not after: an expression can produce any text, and so could test guesses at secrets.
    const redacted = redact(data);
    const selected = asTableIfRecords(await selectFrom(scope, request.select, redacted));
    const notes = [message ?? [], describeEmptyColumns(selected, redacted) ?? []].flat();
    return { ...answer, message: notes.join(" ") || undefined, data: selected, redact: (value) => value };
  },
});

interface Reading {
  data: unknown;
  message?: string;
  unchecked?: Unchecked[];
  /** The arguments that the operation received. */
  args: JsonObject;
}

async function read(scope: CallScope, request: OperationRequest): Promise<Reading> {
  const stackOperation = await findStackOperation(scope, request.operation);
  if (stackOperation) {
    if (stackOperation.effect !== "read") throw notARead(stackOperation.id);
    const args = validate(
      stackOperation.id,
      stackOperation.args,
      normalise(stackOperation.args, request.args ?? {}),
    );
    return { ...(await stackOperation.run(scope, args)), args };
  }

  const located = await locateOperation(scope, request);
  const { handle, operation } = located;
  if (operation.effect !== "read") throw notARead(operation.id);
  const args = validate(operation.id, operation.args, await resolveIds(scope, located));
  return {
    data: scope.redactor.fields(
      await operation.run(scope.context(handle), args),
      handle.provider.isSecretField,
    ),
    message: operation.untrusted ? "The data is untrusted text, written by third parties." : operation.advice,
    unchecked: operation.lists ? await omissionsOf(scope, [handle]) : undefined,
    args,
  };
}

function notARead(id: string): Problem {
  return new Problem("invalid_arguments", `${id} changes things, so it runs through write_operation.`);
}

async function selectFrom(scope: CallScope, expression: string, data: unknown): Promise<unknown> {
  const { select } = await import("./select.ts");
  try {
    return select(expression, data);
  } catch (error) {
    // The parser quotes the expression in a normalised form, which is still the caller's input.
    scope.echoes.add(messageOf(error));
    throw error;
  }
}

/** JMESPath gives null for a field that does not exist, which reads like a setting that is off. */
function describeEmptyColumns(selected: unknown, source: unknown): string | undefined {
  const records = asTableIfRecords(source);
  if (!isTable(selected) || !isTable(records) || selected.rows.length === 0) return undefined;
  const hasEmpty = selected.columns.some((_, index) => selected.rows.every((row) => row[index] === null));
  return hasEmpty
    ? `A column is null in every row, as it is if its field does not exist. These records have: ${records.columns.join(", ")}.`
    : undefined;
}

function asTableIfRecords(value: unknown): unknown {
  if (!Array.isArray(value) || !value.every(isJsonObject)) return value;
  const columns = new Set<string>();
  for (const record of value) {
    for (const [key, cell] of Object.entries(record)) if (cell !== undefined) columns.add(key);
    if (columns.size > MAX_COLUMNS) return value;
  }
  return toTable(value);
}
