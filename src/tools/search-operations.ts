import * as z from "zod";
import type { Operation } from "../catalog/operation.ts";
import { schemaOf, signatureOf } from "../catalog/schema.ts";
import { EFFECTS } from "../core/capability.ts";
import { Problem } from "../core/problem.ts";
import { toTable } from "../core/result.ts";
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
    const all = await scope.engine.linksFor();
    const links = all.filter(({ connection }) => provider === undefined || connection.provider === provider);
    if (links.length === 0) {
      const configured = [...new Set(all.map(({ connection }) => connection.provider))].join(", ");
      throw new Problem(
        "not_configured",
        `No connection has the provider "${provider}". Configured: ${configured}.`,
      );
    }

    const exact = links.map((link) => link.operation(query)).find(Boolean);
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

    const catalog = await import("../catalog/search.ts");
    const hits = catalog
      .searchOperations(new Map(links.map((link) => [link.connection.provider, link.provider])), query)
      .filter((hit) => effect === undefined || hit.effect === effect)
      .filter(({ id }) => links.some((link) => link.operation(id) && link.rules.permits(id)));
    const rows = hits.slice(0, limit).map((hit) => ({ ...hit, args: signatureOf(hit.args) }));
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

export function toolFor({ effect }: Operation): string {
  return effect === "read" ? "read_operation" : "write_operation";
}
