import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { fetchJson } from "./client.ts";
import type { CaddyServer } from "./servers.ts";

const UPSTREAMS = z.object({
  upstreams: z
    .array(z.object({ address: z.string(), num_requests: z.number(), fails: z.number() }))
    .nullable(),
  error: z.string().optional(),
});

/** Reads the backends in Caddy's running config. CaddyUI's API shows no other part of that config. */
export async function readLiveUpstreams(context: Context, { id, name }: CaddyServer) {
  const request = { method: "GET", path: "/api/caddy-upstreams", serverId: id } as const;
  const { upstreams, error } = await fetchJson(context, request, UPSTREAMS);
  if (!error) return upstreams ?? [];
  throw new ProviderProblem(
    "upstream_error",
    `CaddyUI cannot read the Caddy of "${name}" (${error}). Check that it runs, and its admin URL in CaddyUI.`,
  );
}

export async function readLiveAddresses(
  context: Context,
  server: CaddyServer,
): Promise<string[] | undefined> {
  const loaded = await valueOrProblem(readLiveUpstreams(context, server));
  return loaded instanceof ProviderProblem ? undefined : loaded.map(({ address }) => address);
}
