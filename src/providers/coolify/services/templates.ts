import * as z from "zod";
import { nearest } from "../../../core/nearest.ts";
import { Problem, ProviderProblem } from "../../../core/problem.ts";
import { defineRead, type WriteOperation } from "../../../provider-api/operation.ts";
import { listWorkloads } from "../api/workloads.ts";

const SEARCH = "coolify.search_service_templates";
const MAX_FOUND = 10;
const MAX_SUGGESTED = 5;

/** Coolify's API has no route that lists its templates, so an index of them ships with Stackhand. */
async function searchTemplates(query: string) {
  return (await import("./template-index.ts")).searchTemplates(query);
}

export const searchServiceTemplates = defineRead({
  id: SEARCH,
  summary: "Find a one-click service template by name or purpose, to get its type",
  keywords:
    "search list browse catalog marketplace available self-hosted software analytics cms wiki turnkey " +
    "open source alternative store app deploy install offer supported option",
  method: "GET",
  path: "/services",
  advice:
    "To install one, call write_operation with coolify.create_service and args type, name, project_uuid, server_uuid " +
    "and instant_deploy: true. The project and the server may be given by name.",
  args: z.strictObject({
    query: z.string().min(1).max(200).describe("A name or a purpose, such as wordpress or uptime monitor"),
  }),
  async run(context, { query }) {
    const found = (await searchTemplates(query)).slice(0, MAX_FOUND);
    if (found.length === 0) {
      throw new Problem(
        "not_found",
        "No template has these words in its name, category or tags. Try its purpose, such as analytics. " +
          "coolify.create_service also takes a newer template's type, or any compose file as docker_compose_raw.",
      );
    }
    const services = context.permits("coolify.list_services") ? await listWorkloads(context, "service") : [];
    return found.map((template) => {
      const installed = services.filter(({ service_type }) => service_type === template.type);
      return { ...template, installed_as: installed.map(({ name }) => name).join(", ") || undefined };
    });
  },
});

/** Coolify refuses an unknown `type` with hundreds of valid ones. This names those that were likely meant. */
export function withNearestTypes(create: WriteOperation): WriteOperation {
  return {
    ...create,
    send: (context, args, state) =>
      create.send(context, args, state).catch(async (error: unknown) => {
        const valid = error instanceof ProviderProblem ? error.choices : undefined;
        throw valid ? await explainUnknownType(String(args.type), valid) : error;
      }),
  };
}

async function explainUnknownType(type: string, valid: string[]): Promise<ProviderProblem> {
  const related = (await searchTemplates(type)).map((template) => template.type);
  const likely = [...related.filter((each) => valid.includes(each)), ...nearest(type, valid)];
  const suggested = [...new Set(likely)].filter((each) => each !== type).slice(0, MAX_SUGGESTED);
  const fix =
    suggested.length > 0
      ? `The nearest that it has: ${suggested.join(", ")}.`
      : "Search for one by its purpose, or pass a compose file as docker_compose_raw.";
  return new ProviderProblem("not_found", `This Coolify has no template "${type}". ${fix}`, {
    status: 404,
    next: [{ tool: "read_operation", args: { operation: SEARCH, args: { query: type } } }],
  });
}
