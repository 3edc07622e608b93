import * as z from "zod";
import type { Operation } from "../catalog/operation.ts";
import { schemaOf } from "../catalog/schema.ts";
import { EFFECTS } from "../core/capability.ts";
import { Problem } from "../core/problem.ts";
import { toTable } from "../core/result.ts";
import { withinReach } from "../engine/operation-rules.ts";
import type { Scope } from "../engine/scope.ts";
import type { StackOperation } from "../stack/operation.ts";
import { stackOperationsIn } from "./stack-operation.ts";
import { defineTool, text } from "./tool.ts";

const DEFAULT_LIMIT = 5;

export const searchOperations = defineTool({
  name: "search_operations",
  needs: "read",
  description:
    "Find the operation for anything the other tools do not cover. Gives signatures; an exact id gives the whole schema.",
  positional: ["query"],
  args: z.strictObject({
    query: text,
    provider: text.optional(),
    effect: z.enum(EFFECTS).optional(),
    limit: z.int().min(1).max(50).optional(),
  }),

  async run(scope, { query, provider, effect, limit = DEFAULT_LIMIT }) {
    const operations = await catalogOf(scope, provider);
    const exact = operations.find(({ id }) => id === query);
    if (exact) {
      const { id, summary, method, path, args } = exact;
      const data = {
        id,
        effect: exact.effect,
        tool: toolFor(exact),
        summary,
        method,
        path,
        args: schemaOf(args),
      };
      return { outcome: "ok", data };
    }

    const catalog = await import("../catalog/search/rank.ts");
    const { shortSignature } = await import("../catalog/search/signature.ts");
    const hits = catalog
      .searchOperations(operations, query)
      .filter((hit) => effect === undefined || hit.effect === effect);
    const rows = hits.slice(0, limit).map((hit) => ({ ...hit, args: shortSignature(hit.args, query) }));
    return {
      outcome: "ok",
      message:
        hits.length === 0
          ? "No operation matches. Try a verb and a noun, such as: cancel deployment."
          : undefined,
      data: toTable(rows, ["id", "effect", "summary", "args"]),
      total: hits.length,
      paging: { generous: true },
    };
  },
});

/** What the caller's connections can do, or one provider's share of it. */
async function catalogOf(
  scope: Scope,
  provider: string | undefined,
): Promise<(Operation | StackOperation)[]> {
  const links = await scope.linksFor();
  const operations = [
    ...links.flatMap((link) => link.provider.operations.filter(({ id }) => scope.rules(link).permits(id))),
    ...(await stackOperationsIn(scope)).filter(({ id }) => withinReach(scope.caller.reach, id)),
  ];
  if (provider === undefined) return operations;
  const configured = new Set([...links.map(({ connection }) => connection.provider), "stack"]);
  if (configured.has(provider)) return operations.filter(({ id }) => id.startsWith(`${provider}.`));
  throw new Problem(
    "not_configured",
    `No connection has the provider "${provider}". Configured: ${[...configured].join(", ")}.`,
  );
}

export function toolFor({ effect }: Operation | StackOperation): string {
  return effect === "read" ? "read_operation" : "write_operation";
}
