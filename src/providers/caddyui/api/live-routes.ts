import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { listAt } from "../../../provider-kit/caddy/json.ts";
import { tryParse } from "../../../transport/reply.ts";
import { send } from "./client.ts";
import type { CaddyServer } from "./servers.ts";

/**
 * Reads the running routes, which a sync replaces. Only an admin's web page shows them, so this returns undefined for
 * other tokens, and if the page cannot be parsed.
 */
export async function readLiveRoutes(context: Context, { id }: CaddyServer): Promise<unknown[] | undefined> {
  const page = await valueOrProblem(
    send(context, {
      method: "GET",
      path: "/servers/{id}/config",
      params: { id },
      headers: { accept: "text/html" },
      accepts: ({ status }) => status === 200,
    }),
  );
  if (page instanceof ProviderProblem) return undefined;
  const { parse } = await import("node-html-parser");
  const config = parse(page.text)
    .querySelectorAll("pre")
    .map(({ text }) => tryParse(text, z.record(z.string(), z.unknown())))
    .find(Boolean);
  return config && listAt(config, "apps", "http", "servers", "srv0", "routes");
}
