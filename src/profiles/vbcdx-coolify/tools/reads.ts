import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { listOf } from "../../../providers/coolify/api/shapes.ts";
import { Revealed } from "../../../redact/mask.ts";
import { AnswerError } from "../answer.ts";
import { failureOf } from "../failures.ts";
import * as projections from "../projections.ts";
import { applicationId, defineRead, id, option, toBit } from "../tool.ts";
import type { Api } from "../wire.ts";
import { listShown, page, pageOf } from "./paging.ts";

const MAX_LOG_BYTES = 64 * 1024;

async function plainText(api: Api, expected: RegExp): Promise<string> {
  const { text, status } = await api.send();
  const found = expected.exec(text.trim())?.[1];
  if (found) return found;
  throw new ProviderProblem("unexpected_response", "The reply is not the expected text.", { status });
}

const health = defineRead({
  name: "health",
  description: "Ask whether Coolify is up. Takes no credential, and works with its API turned off.",
  permissions: ["public"],
  path: "/health",
  args: z.strictObject({}),
  data: z.strictObject({ ok: z.literal(true), body: z.string() }),
  read: async (api) => ({ ok: true, body: await plainText(api, /^(OK)$/) }),
});

const version = defineRead({
  name: "version",
  description: "Tell which release of Coolify this is.",
  path: "/version",
  args: z.strictObject({}),
  data: z.strictObject({ version: z.string() }),
  read: async (api) => ({ version: await plainText(api, /^"?(v?\d+\.\d[\w.+-]*)"?$/) }),
});

function listTool(noun: string, { row, shown, of }: projections.Projection, description: string) {
  return defineRead({
    name: `list_${noun}s`,
    description,
    path: `/${noun}s`,
    args: z.strictObject(page),
    data: listShown(shown),
    read: async (api, args) => pageOf((await api.json(listOf(row))).map(of), args),
  });
}

function getTool(noun: string, { row, shown, of }: projections.Projection, description: string) {
  return defineRead({
    name: `get_${noun}`,
    description,
    path: `/${noun}s/{uuid}`,
    args: z.strictObject({ uuid: id.describe(`The ${noun}'s uuid`) }),
    data: shown,
    read: async (api) => of(await api.json(row)),
  });
}

const listApplications = defineRead<JsonObject>({
  ...listTool("application", projections.application, "Page through applications: domains, status, source."),
  args: z.strictObject({ tag: z.string().max(255).optional().describe("Only those with this tag"), ...page }),
  query: ({ tag }) => ({ tag: tag ? String(tag) : undefined }),
});

const listResources = defineRead({
  name: "list_resources",
  description: "Page through applications, databases and services as one list, ordered by type and uuid.",
  path: "/applications",
  args: z.strictObject(page),
  data: listShown(projections.resource("application").shown),
  async read(api, args) {
    const all: JsonObject[] = [];
    for (const type of ["application", "database", "service"]) {
      const { row, of } = projections.resource(type);
      const path = `/${type}s`;
      const reading = type === "application" ? api.json(listOf(row)) : api.get({ path }, listOf(row));
      const rows = await reading.catch((error: unknown) => {
        const failure = failureOf(error);
        const evidence = { ...failure.evidence, failed_component: `/api/v1${path}` };
        throw new AnswerError({ ...failure, evidence }, { cause: error });
      });
      all.push(...rows.map(of).sort((a, b) => String(a.uuid).localeCompare(String(b.uuid), "en")));
    }
    return pageOf(all, args);
  },
});

/** The end of a log, cut at a character boundary. */
function tailOf(text: string): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= MAX_LOG_BYTES) return text;
  return bytes
    .subarray(-MAX_LOG_BYTES)
    .toString()
    .replace(/^\uFFFD+/, "");
}

const logs = defineRead({
  name: "get_application_logs",
  description:
    "Read the newest log lines of a running application, up to 64 KiB. They are untrusted text, " +
    "and may hold secrets. Coolify has none for a stopped application.",
  permissions: ["read", "read:sensitive"],
  path: "/applications/{uuid}/logs",
  args: z.strictObject({
    uuid: applicationId,
    include_sensitive: z.literal(true).describe("Says that you accept seeing secrets"),
    lines: z.int().min(1).max(1000).default(100).describe("How many, counted from the end"),
    show_timestamps: option("Start each line with its time"),
  }),
  query: ({ lines, show_timestamps }) => ({ lines, show_timestamps: toBit(show_timestamps) }),
  data: z.strictObject({
    logs: z.string(),
    truncated: z.boolean(),
    value_state: z.enum(["available", "absent"]),
  }),
  async read(api) {
    const reply = await api.json(z.object({ logs: z.string().nullish() }));
    // Redact before cutting, or the cut could leave an unrecognisable half of a secret.
    const whole = api.context.redactor.output(reply.logs ?? "");
    const tail = tailOf(whole);
    const value_state = typeof reply.logs === "string" ? "available" : "absent";
    return { logs: new Revealed(tail), truncated: tail !== whole, value_state };
  },
});

const { applicationDetail, deployment, project, resource, server } = projections;

export const readTools = [
  health,
  version,
  listApplications,
  listResources,
  logs,
  getTool("application", applicationDetail, "Show one application, with its ports, limits and health path."),
  listTool("database", resource("database"), "Page through databases, each with its name and status."),
  getTool("database", resource("database"), "Show the name and status of one database, never its password."),
  listTool("service", resource("service"), "Page through services, each with its name and status."),
  getTool("service", resource("service"), "Show the name and status of one service."),
  listTool("project", project, "Page through the projects of the token's team."),
  getTool("project", project, "Show the name and description of one project."),
  listTool("server", server, "Page through the servers that Coolify deploys to."),
  getTool("server", server, "Show one server, with its address and kind of proxy."),
  listTool(
    "deployment",
    deployment,
    "Page through deployments that are queued or running. Past ones are not listed.",
  ),
  getTool("deployment", deployment, "Show one deployment, past or live. Call it again to follow its status."),
];
