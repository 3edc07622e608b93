import { oneOf } from "../http/checks.ts";
import { readBody } from "../http/input.ts";
import { byUuid } from "../http/lookup.ts";
import { hide } from "../http/present.ts";
import { created, ok, refuse } from "../http/replies.ts";
import { type Call, type Route, read, write } from "../http/route.ts";
import { addCloudToken, type CloudToken, PROVIDERS } from "../model/cloud.ts";
import { save } from "../model/columns.ts";
import { isBefore } from "../model/version.ts";

const find = ({ state, params }: Call) =>
  byUuid(state.cloudTokens, params.uuid, "Cloud provider token not found.");

function serversOf({ state }: Call, { id }: CloudToken): number {
  return state.servers.filter((server) => server.cloud_provider_token_id === id).length;
}

function present(call: Call, token: CloudToken) {
  return { ...hide(token, call.view, ["token"]), id: undefined, servers_count: serversOf(call, token) };
}

/** The provider is asked before anything is stored. */
function create(call: Call) {
  const { state } = call;
  const known = isBefore(state.version, "4.2.0") ? ["hetzner", "digitalocean"] : PROVIDERS;
  const sent = readBody(call, {
    fields: { provider: "", token: "", name: "" },
    required: ["provider", "token", "name"],
    checks: { provider: oneOf(...known) },
  });
  if (state.rejectedCloudTokens.includes(sent.token ?? "")) refuse(400, `Invalid ${sent.provider} token.`);
  const provider = PROVIDERS.find((name) => name === sent.provider);
  return created({ uuid: addCloudToken(call, { ...sent, provider }).uuid });
}

function destroy(call: Call) {
  const token = find(call);
  if (serversOf(call, token) > 0) refuse(400, "Cannot delete token that is used by servers.");
  call.state.cloudTokens = call.state.cloudTokens.filter((other) => other !== token);
  return ok({ message: "Cloud provider token deleted." });
}

/** A failure is a 200 too. */
function check(call: Call) {
  const { provider, sim } = find(call);
  const valid = sim.behaviour !== "rejected";
  return ok({ valid, message: valid ? "Token is valid." : `Invalid ${provider} token.` });
}

export const cloudTokenRoutes: Route[] = [
  read("/cloud-tokens", (call) => ok(call.state.cloudTokens.map((token) => present(call, token)))),
  write("POST", "/cloud-tokens", create),
  read("/cloud-tokens/{uuid}", (call) => ok(present(call, find(call)))),
  write("PATCH", "/cloud-tokens/{uuid}", (call) =>
    ok({ uuid: save(call, find(call), readBody(call, { fields: { name: "" }, required: ["name"] })).uuid }),
  ),
  write("DELETE", "/cloud-tokens/{uuid}", destroy),
  write("POST", "/cloud-tokens/{uuid}/validate", check),
];
