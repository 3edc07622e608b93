import { Problem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Operation } from "../../provider-api/operation.ts";
import type { Provider } from "../../provider-api/provider.ts";
import { toolsOf } from "../../provider-kit/mcp/tool-content.ts";
import { toolWrite } from "../../provider-kit/mcp/tool-operation.ts";
import { KEY_ADVICE, whyHidden } from "./api/access.ts";

const PREFIX = "hub.";
const UNKNOWN =
  "This tool comes from a newer Hub and Stackhand does not know it, so it counts as destructive.";

function idOf(toolName: string): string {
  return PREFIX + toolName.replace(/^hub_/, "");
}

function reasonHidden({ connection }: Context, { id, effect }: Operation): string {
  return whyHidden(connection, id.slice(PREFIX.length), effect !== "read");
}

/** Adds the Hub's tools that are not in `known`, and reports the known ones that are hidden from the key. */
export function createDiscovery(known: Operation[]): Provider["discovery"] {
  return {
    prefix: () => PREFIX,
    async read(context) {
      const listed = new Map((await toolsOf(context).list()).map((tool) => [idOf(tool.name), tool]));
      const later = [...listed].filter(([id]) => !known.some((operation) => operation.id === id));
      const hidden = known.filter(({ id }) => !listed.has(id));
      return {
        operations: later.map(([id, tool]) => toolWrite({ id, tool, danger: UNKNOWN }, "destructive")),
        unavailable: Object.fromEntries(
          hidden.map((operation) => [operation.id, reasonHidden(context, operation)]),
        ),
      };
    },
    recall: (_, id) => toolWrite({ id, tool: { name: `hub_${id.slice(PREFIX.length)}` } }, "destructive"),
  };
}

/**
 * Refuses a plan that the key cannot run, before anybody is asked to approve it. The Hub itself refuses an ordinary
 * write.
 */
export function withPermissionCheck(operation: Operation): Operation {
  if (!("prepare" in operation)) return operation;
  return {
    ...operation,
    async prepare(context, args) {
      const prepared = await operation.prepare(context, args);
      if (operation.effect === "write" && !prepared.dangers?.length) return prepared;
      const tools = await toolsOf(context).list();
      if (tools.some(({ name }) => idOf(name) === operation.id)) return prepared;
      throw new Problem("permission_denied", `${reasonHidden(context, operation)} ${KEY_ADVICE}`);
    },
  };
}
