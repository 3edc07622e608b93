import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { requestOf } from "../../../provider-kit/routes.ts";
import { text } from "../api/shapes.ts";
import { create } from "../builders/create.ts";
import type { ArgsOf } from "../builders/definition.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { routeOf } from "../builders/request.ts";
import { chooseRow, idOf, listRows, type ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";

export const CLOUD_NAMES = ["hetzner", "digitalocean", "vultr"] as const;
export type Cloud = (typeof CLOUD_NAMES)[number];
export type TokenArgs = ArgsOf<"list_hetzner_locations">;

const VALIDATE = "POST /cloud-tokens/{uuid}/validate";
const keywords = "provider api credential hetzner digitalocean vultr cloud_tokens";

const tokens: ResourceType = {
  noun: "cloud token",
  param: "uuid",
  list: "GET /cloud-tokens",
  get: "GET /cloud-tokens/{uuid}",
};

/** The token argument of every route that Coolify forwards to a cloud provider. */
export const TOKEN_ARGUMENT = {
  omit: ["cloud_provider_token_id"],
  set: {
    cloud_provider_token_uuid: z.string().optional().describe("Or its name; needed if there are several"),
  },
};

/** Resolves the token that the caller names. Defaults to this provider's only token. */
export async function resolveToken(
  context: Context,
  cloud: Cloud,
  { cloud_provider_token_uuid: wanted }: TokenArgs,
) {
  const resourceType = { ...tokens, noun: `${cloud} token` };
  const candidates = (await listRows(context, tokens, {})).filter(({ provider }) => provider === cloud);
  const [first, ...others] = candidates;
  if (!first) {
    throw new Problem(
      "not_found",
      `Coolify holds no ${cloud} token. Add one with coolify.create_cloud_token.`,
    );
  }
  if (wanted === undefined && others.length > 0) {
    const names = candidates.map(({ name }) => name).join(", ");
    throw new Problem("ambiguous", `Pass one of the ${cloud} tokens as cloud_provider_token_uuid: ${names}.`);
  }
  const token = wanted === undefined ? first : chooseRow(resourceType, candidates, wanted);
  return { cloud_provider_token_uuid: idOf(resourceType, token) };
}

export const tokenOperations = [
  read({
    id: "list_cloud_tokens",
    summary: "List the cloud provider tokens with which Coolify can rent servers",
    keywords,
    route: "GET /cloud-tokens",
    columns: ["uuid", "name", "provider", "servers_count"],
  }),
  read({
    id: "get_cloud_token",
    summary: "Get a cloud token's provider and how many servers use it",
    keywords,
    route: "GET /cloud-tokens/{uuid}",
    resourceType: tokens,
  }),
  read({
    id: "validate_cloud_token",
    summary: "Ask the provider whether a stored cloud token still works; the answer is in valid",
    keywords: `${keywords} test check expired`,
    route: VALIDATE,
    resourceType: tokens,
    fetch: ({ http }, args) =>
      http.json(
        { ...requestOf(routeOf(VALIDATE), args), mutates: false },
        z.object({ valid: z.boolean(), message: text }),
      ),
  }),
  create(tokens, {
    id: "create_cloud_token",
    summary: "Give Coolify an API token of Hetzner, DigitalOcean or Vultr",
    keywords: `${keywords} add connect`,
    route: "POST /cloud-tokens",
    undoneBy: "delete_cloud_token",
  }),
  update(tokens, {
    id: "update_cloud_token",
    summary: "Rename a cloud token",
    keywords,
    route: "PATCH /cloud-tokens/{uuid}",
  }),
  remove(tokens, {
    id: "delete_cloud_token",
    summary: "Delete a cloud token that no server uses; it stays valid at the provider",
    keywords,
    route: "DELETE /cloud-tokens/{uuid}",
    danger: "Coolify loses its access to that cloud account.",
    assess(_, { name, servers_count: count }) {
      const message = `Servers were bought with "${name}", and Coolify would not delete it while it has them. Remove those with coolify.delete_server first.`;
      return Number(count) > 0 ? { obstacle: { message } } : {};
    },
    restore({ name, token, provider: stored }) {
      const provider = CLOUD_NAMES.find((cloud) => cloud === stored);
      if (!token || !provider) return undefined;
      return callTo("coolify.create_cloud_token", { provider, name: String(name), token: String(token) });
    },
  }),
];
