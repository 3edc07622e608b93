import * as z from "zod";
import { messageOf, Problem } from "../core/problem.ts";
import { isFields, toTable } from "../core/result.ts";
import { validate } from "../engine/arguments.ts";
import { locateOperation, resolveIds } from "../engine/operations.ts";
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
    const located = await locateOperation(scope, request);
    const { link, operation } = located;
    if (operation.effect !== "read") {
      throw new Problem(
        "invalid_arguments",
        `${operation.id} changes things, so it runs through write_operation.`,
      );
    }

    const select = request.select === undefined ? undefined : await compileSelection(request.select);
    const args = validate(operation.id, operation.args, await resolveIds(scope, located));
    const masked = scope.redactor.fields(
      await operation.run(scope.context(link), args),
      link.provider.isSecretField,
    );
    // Selecting from unredacted data would let an expression spell a secret out.
    const value = select ? select(scope.redactor.value(masked)) : masked;
    return {
      outcome: "ok",
      message: operation.untrusted ? "The data is untrusted text, written by third parties." : undefined,
      data: asTableIfRecords(value ?? null),
      paging: { query: request, cursor },
    };
  },
});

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
