import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { caddyPrograms, openCaddy, plainServer, ROUTES, startBackend } from "../../../test/support/caddy.ts";
import { isSecretField } from "../../provider-kit/caddy/secrets.ts";
import { Redactor } from "../../redact/redactor.ts";

/** An ordinary word, which no pattern would catch. */
const SECRET = "marmalade";

const mask = (value) => new Redactor().fields(value, isSecretField);

function routeWithSecrets(dial) {
  const proxy = {
    handler: "reverse_proxy",
    upstreams: [{ dial }],
    headers: { request: { set: { "X-Door": [SECRET], "X-Real-Ip": ["{http.request.remote.host}"] } } },
    health_checks: { active: { uri: `/up?door=${SECRET}`, headers: { Door: [SECRET] } } },
    load_balancing: { selection_policy: { policy: "cookie", secret: SECRET } },
  };
  const guarded = {
    match: [{ header: { "X-Door": [SECRET] }, query: { door: [SECRET] } }],
    handle: [{ handler: "static_response", body: SECRET }],
  };
  const handle = [{ handler: "vars", door: SECRET }, { handler: "subroute", routes: [guarded] }, proxy];
  return { match: [{ host: ["a.test"] }], handle };
}

test.each([
  { apps: { tls: { certificates: { load_pem: [{ key: SECRET }] } } } },
  {
    issuers: [{ external_account: { mac_key: SECRET }, challenges: { dns: { provider: { door: SECRET } } } }],
  },
  { providers: { http_basic: { accounts: [{ password: SECRET }] } } },
  { transport: { protocol: "fastcgi", env: { DOOR: SECRET, name: SECRET } } },
  { storage: { module: "redis", door: [SECRET] } },
  { apps: { plugin: { nested: [{ door: SECRET }] } } },
  { handler: "plugin", door: { deep: SECRET } },
  { handler: "map", mappings: [{ input: SECRET, outputs: [SECRET] }] },
  { match: [{ expression: `{header.door} == '${SECRET}'`, header_regexp: { Door: { pattern: SECRET } } }] },
  { match: [{ query: { username: [SECRET] } }] },
  { headers: { Location: [`https://a.test/?door=${SECRET}`] } },
])("masks %j", (config) => {
  expect(JSON.stringify(mask(config))).not.toContain(SECRET);
});

test.each([
  { headers: { request: { set: { Host: ["app"], "X-Forwarded-For": ["{http.request.remote.host}"] } } } },
  { servers: { auth: { listen: [":443"] }, storage: { listen: [":80"] } } },
  { handle: [{ handler: "vars", root: "/srv/www" }, { handler: "file_server" }] },
  { load_files: [{ certificate: "/etc/a.crt", key: "/etc/a.key" }] },
  { dns: { provider: { name: "cloudflare", api_token: "{env.CF_TOKEN}" } } },
  { handler: "static_response", headers: { Location: ["https://a.test{http.request.uri}"] } },
])("leaves %j readable", (config) => {
  expect(mask(config)).toEqual(config);
});

test.each(caddyPrograms)("no secret reaches a result or the journal on Caddy $version", async (program) => {
  const { address } = await startBackend("app");
  const route = routeWithSecrets(address);
  const { caddy, env, call, read, write, apply, undo } = await openCaddy(program, {
    json: plainServer([route]),
  });
  const before = await caddy.config();
  const header = [...ROUTES, 0, "handle", 2, "headers", "request", "set", "X-Door"];

  const results = [
    await call("find", {}),
    await call("get", { target: "a.test", view: "full" }),
    await read("caddy.list_upstreams"),
    await read("caddy.get_config"),
    await read("caddy.get_config", { path: [...header, 0] }),
    await read("caddy.get_config", { path: [...ROUTES, 0, "handle", 0, "door"] }),
  ];
  const writes = [
    ["caddy.remove_site", { site: "a.test" }],
    ["caddy.add_redirect", { domain: "a.test", to: "https://b.test" }],
    ["caddy.set_config", { path: header, value: [`${SECRET}s`] }],
    ["caddy.delete_config", { path: [...ROUTES, 0, "handle", 0, "door"] }],
    ["caddy.load_config", { caddyfile: `${caddy.globalOptions}:${caddy.port} {\nrespond ${SECRET}\n}` }],
  ];
  for (const [operation, args] of writes) {
    const plan = await write(operation, args);
    const applied = await apply(plan);
    results.push(plan, applied, await undo(applied), await call("changes", { change: plan.change }));
  }
  expect(results.filter(({ outcome }) => outcome !== "ok" && outcome !== "planned")).toEqual([]);
  expect(await caddy.config()).toEqual(before);
  expect(results.filter((result) => JSON.stringify(result).includes(SECRET))).toEqual([]);
  for (const file of readdirSync(env.STACKHAND_DATA_DIR)) {
    expect(readFileSync(join(env.STACKHAND_DATA_DIR, file)).includes(SECRET), file).toBe(false);
  }
});
