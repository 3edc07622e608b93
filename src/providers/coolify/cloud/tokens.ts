import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { requestOf } from "../../../provider-kit/routes.ts";
import { text } from "../api/shapes.ts";
import { create } from "../builders/create.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { routeOf } from "../builders/request.ts";
import { chooseRow, idOf, listRows, type ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { filled } from "../platform/rows.ts";

export type Cloud = "hetzner" | "digitalocean" | "vultr";

const VALIDATE = "POST /cloud-tokens/{uuid}/validate";
const keywords = "provider api credential hetzner digitalocean vultr cloud_tokens";

const tokens: ResourceType = {
  noun: "cloud token",
  param: "uuid",
  list: "GET /cloud-tokens",
  get: "GET /cloud-tokens/{uuid}",
};

/** For every route that goes on to a provider. */
export const TOKEN_ARGUMENT = {
  omit: ["cloud_provider_token_id"],
  set: {
    cloud_provider_token_uuid: z.string().optional().describe("Or its name; needed if there are several"),
  },
};

/** The token that is named, or else the only one for this provider. */
export async function resolveToken(
  context: Context,
  cloud: Cloud,
  { cloud_provider_token_uuid: wanted }: JsonObject,
) {
  const resourceType = { ...tokens, noun: `${cloud} token` };
  const own = (await listRows(context, tokens, {})).filter(({ provider }) => provider === cloud);
  const [first, ...others] = own;
  if (!first) {
    throw new Problem(
      "not_found",
      `Coolify holds no ${cloud} token. Add one with coolify.create_cloud_token.`,
    );
  }
  if (wanted === undefined && others.length > 0) {
    const names = own.map(({ name }) => name).join(", ");
    throw new Problem("ambiguous", `Pass one of the ${cloud} tokens as cloud_provider_token_uuid: ${names}.`);
  }
  const token = wanted === undefined ? first : chooseRow(resourceType, own, wanted);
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
    restore: (row) =>
      row.token
        ? { operation: "coolify.create_cloud_token", args: filled(row, "provider name token") }
        : undefined,
  }),
];
