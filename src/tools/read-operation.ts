import * as z from "zod";
import { messageOf, Problem } from "../core/problem.ts";
import { isFields, toTable, type Unchecked } from "../core/result.ts";
import { normalise, validate } from "../engine/arguments.ts";
import { locateOperation, type OperationRequest, resolveIds } from "../engine/operations.ts";
import { omissionsOf } from "../engine/partial-lists.ts";
import type { Scope } from "../engine/scope.ts";
import { findStackOperation } from "./stack-operation.ts";
import { connection, cursor, defineTool, operationArgs, text } from "./tool.ts";

/** Records with more keys than this between them have too little in common for a table. */
const MOST_COLUMNS = 200;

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
    const select = request.select === undefined ? undefined : await compileSelection(request.select);
    const { data, message, unchecked } = await read(scope, request);
    // Selecting from unredacted data would let an expression spell a secret out.
    const value = select ? select(scope.redactor.value(data)) : data;
    return {
      outcome: "ok",
      message,
      data: asTableIfRecords(value ?? null),
      unchecked,
      paging: { query: request, cursor },
    };
  },
});

async function read(
  scope: Scope,
  request: OperationRequest,
): Promise<{ data: unknown; message?: string; unchecked?: Unchecked[] }> {
  const overAll = await findStackOperation(scope, request.operation);
  if (overAll) {
    if (overAll.effect !== "read") throw notARead(overAll.id);
    return overAll.run(
      scope,
      validate(overAll.id, overAll.args, normalise(overAll.args, request.args ?? {})),
    );
  }

  const located = await locateOperation(scope, request);
  const { link, operation } = located;
  if (operation.effect !== "read") throw notARead(operation.id);
  const args = validate(operation.id, operation.args, await resolveIds(scope, located));
  return {
    data: scope.redactor.fields(await operation.run(scope.context(link), args), link.provider.isSecretField),
    message: operation.untrusted ? "The data is untrusted text, written by third parties." : undefined,
    unchecked: operation.lists ? await omissionsOf(scope, [link]) : undefined,
  };
}

function notARead(id: string): Problem {
  return new Problem("invalid_arguments", `${id} changes things, so it runs through write_operation.`);
}

async function compileSelection(expression: string): Promise<(value: unknown) => unknown> {
  const { default: jmespath } = await import("jmespath");
  return (value) => {
    try {
      return jmespath.search(value ?? null, expression);
    } catch (error) {
      throw new Problem(
        "invalid_arguments",
        `"select" is not JMESPath that fits this data (${messageOf(error)}). A list is selected from as plain records: [].{name: name}`,
      );
    }
  };
}

function asTableIfRecords(value: unknown): unknown {
  if (!Array.isArray(value) || !value.every(isFields)) return value;
  const columns = new Set<string>();
  for (const record of value) {
    for (const [key, cell] of Object.entries(record)) if (cell !== undefined) columns.add(key);
    if (columns.size > MOST_COLUMNS) return value;
  }
  return toTable(value);
}
