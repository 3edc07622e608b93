import * as z from "zod";
import { hasReason, ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { diffFields } from "../../../provider-kit/compare.ts";
import { isAtLeast, readVersion, requireVersion } from "../api/version.ts";
import { writeInfoOf } from "../builders/definition.ts";
import { read } from "../builders/read.ts";
import { callRoute } from "../builders/request.ts";
import { lacksAbility } from "../dialect.ts";
import { postOrGet } from "./legacy-get.ts";

type Verb = "enable" | "disable";

const ENABLE_IS_GONE = "From Coolify 4.5 the API can be turned on only in the settings of its web interface.";

/** Coolify checks that its API is on before it checks a token's abilities, so a missing ability means that it is on. */
async function isApiOn(context: Context): Promise<boolean> {
  try {
    await readVersion(context);
    return true;
  } catch (error) {
    if (lacksAbility(error)) return true;
    if (hasReason(error, "permission_denied") && error.message.includes("API is disabled")) return false;
    throw error;
  }
}

function switchApi(verb: Verb, danger: string) {
  const route = `POST /${verb}` as const;
  const wanted = verb === "enable";
  return defineWrite<JsonObject, null, null>({
    ...writeInfoOf({
      id: `${verb}_api`,
      summary: `Turn Coolify's API ${wanted ? "on" : "off"} for every team; needs a token of the root team`,
      keywords: "system instance access",
      route,
      danger,
    }),
    stored: { state: z.null(), receipt: z.null() },
    async prepare(context) {
      const before = await isApiOn(context);
      const version = wanted ? undefined : await undefinedOn(readVersion(context), "permission_denied");
      return {
        title: `${verb} the API of "${context.connection.name}"`,
        diff: diffFields({ is_api_enabled: before }, { is_api_enabled: wanted }),
        dangers: [danger],
        unchanged: before === wanted,
        irreversible: version && isAtLeast(version, "4.5.0") ? ENABLE_IS_GONE : undefined,
        state: null,
      };
    },
    // While the API is off the version cannot be read, so a missing route is the only sign of 4.5.
    send: (context) =>
      postOrGet(context, route, {}).catch((error: unknown) => {
        throw wanted && hasReason(error, "unsupported")
          ? new ProviderProblem("unsupported", ENABLE_IS_GONE)
          : error;
      }),
    async check(context) {
      const on = await isApiOn(context);
      return {
        status: on === wanted ? "confirmed" : "untouched",
        message: `The API is ${on ? "on" : "off"}.`,
      };
    },
    undo: {
      calls: () => [callTo(`coolify.${wanted ? "disable" : "enable"}_api`, {})],
      drift: async (context) =>
        (await isApiOn(context)) === wanted
          ? undefined
          : `The API has been turned ${wanted ? "off" : "on"} since.`,
    },
  });
}

function switchMcp(verb: Verb, danger: string) {
  const definition = {
    id: `${verb}_mcp`,
    summary: `Turn Coolify's own MCP server ${verb === "enable" ? "on" : "off"}; needs a token of the root team`,
    keywords: "instance native built-in endpoint",
    route: `POST /mcp/${verb}`,
    since: "4.1.0",
    danger,
  } as const;
  return defineWrite<JsonObject, null, unknown>({
    ...writeInfoOf(definition),
    // The receipt is Coolify's reply, which nothing reads.
    stored: { state: z.null(), receipt: z.unknown() },
    async prepare(context) {
      // The switch itself needs neither the read ability nor the API to be on.
      await undefinedOn(requireVersion(context, definition.since, definition.route), "permission_denied");
      return {
        title: `${verb} the built-in MCP server of "${context.connection.name}"`,
        diff: [{ field: "is_mcp_server_enabled", after: verb === "enable" }],
        dangers: [danger],
        irreversible: "Coolify's API does not show whether it was on before.",
        state: null,
      };
    },
    send: (context) => callRoute(context, definition, {}, z.unknown()),
    check: async () => ({ status: "unavailable", message: "Coolify's API does not show this setting." }),
  });
}

export const instanceOperations = [
  read({
    id: "get_health",
    summary: "Check that Coolify itself is up, even with its API turned off",
    keywords: "system ping alive healthcheck",
    route: "GET /health",
    async fetch({ http, connection }) {
      const { text } = await http.send({ method: "GET", path: "/health" });
      if (text.trim() === "OK") return { healthy: true };
      throw new ProviderProblem(
        "unexpected_response",
        `"${connection.name}" did not answer its health check with OK. Check that its url points at Coolify.`,
      );
    },
  }),
  switchApi("enable", "Every API token of every team starts to work."),
  switchApi(
    "disable",
    "Every API client stops working, this one too, until the API is on again. From Coolify 4.5 that takes its web interface.",
  ),
  switchMcp("enable", "Opens another way in for the instance's API tokens."),
  switchMcp("disable", "Every client of Coolify's own MCP server stops working."),
];
