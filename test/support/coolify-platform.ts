import { expect } from "vitest";
import { fakePrivateKey } from "../../sandbox/coolify/model/private-key.ts";
import { openDemoStack } from "./demo-stack.ts";

export const SECRET = "Zq81xWm4Tn7Kp2Lr9Vd3Hs6B";
export const KEY = fakePrivateKey("ci");
export const WEB_2 = { uuid: "web-2" };
export const PRODUCTION = { uuid: "webshop", environment_name_or_uuid: "production" };

export const VARIABLE_OWNERS = Object.entries({
  team: {},
  project: { uuid: "webshop" },
  environment: PRODUCTION,
  server: WEB_2,
});

/** A name for each thing that a test may need first, and the call that makes it. */
export const SEEDS = {
  spare: ["create_server", { name: "spare", ip: "203.0.113.30", private_key_uuid: "localhost's key" }],
  lab: ["create_project", { name: "lab" }],
  drain: ["update_log_drains", { ...WEB_2, logdrain_axiom_api_key: SECRET }],
  staging: ["create_environment", { uuid: "webshop", name: "my staging" }],
  network: ["create_destination", { server_uuid: "web-2", name: "inner", network: "inner" }],
  key: ["create_private_key", { name: "ci", private_key: KEY }],
  bucket: [
    "create_s3_storage",
    {
      name: "vault",
      endpoint: "https://s3.example.com",
      bucket: "b",
      region: "r",
      key: `K${SECRET}`,
      secret: SECRET,
    },
  ],
  github: [
    "create_github_app",
    {
      name: "hub",
      html_url: "https://github.com",
      app_id: 7,
      installation_id: 8,
      client_id: "client",
      client_secret: SECRET,
      webhook_secret: `W${SECRET}`,
      private_key_uuid: "localhost's key",
    },
  ],
  gitlab: ["create_gitlab_app", { name: "lab", html_url: "https://gitlab.com", client_secret: SECRET }],
  script: ["create_cloud_init_script", { name: "base", script: `#cloud-config\npassword: ${SECRET}` }],
  ...Object.fromEntries(
    ["hetzner", "digitalocean", "vultr"].map((provider) => [
      provider,
      ["create_cloud_token", { provider, name: `${provider} account`, token: SECRET }],
    ]),
  ),
  ...Object.fromEntries(
    VARIABLE_OWNERS.map(([level, owner]) => [
      level,
      [`create_shared_${level}_variable`, { ...owner, key: "API_KEY", value: SECRET }],
    ]),
  ),
};

/** The demo data with calls that take ids without `coolify.`, and fail the test if a secret is in a result. */
export async function openPlatform(settings = {}, seeds = []) {
  const stack = await openDemoStack(settings);
  // The tests make their own, so that a provider has exactly the tokens that they name.
  stack.sim.state.cloudTokens = [];
  const discreet = (result) => {
    for (const secret of [SECRET, KEY.split("\n")[1]]) expect(JSON.stringify(result)).not.toContain(secret);
    return result;
  };
  const finish = async (result) =>
    result.outcome === "planned" ? discreet(await stack.apply(result)) : result;
  const write = async (id, args) => discreet(await stack.write(`coolify.${id}`, args));
  const platform = {
    ...stack,
    write,
    finish,
    read: async (id, args) => discreet(await stack.read(`coolify.${id}`, args)),
    /** Writes, and applies the plan if there is one. */
    run: async (id, args) => finish(await write(id, args)),
    undo: async ({ change }) => finish(discreet(await stack.call("undo", { change }))),
  };
  for (const seed of seeds) expect(await platform.run(...SEEDS[seed])).toMatchObject({ outcome: "ok" });
  return platform;
}
