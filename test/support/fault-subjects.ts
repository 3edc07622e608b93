import { onTestFinished } from "vitest";
import { startFaultProxy } from "../../sandbox/kit/fault-proxy.ts";
import { bridgeSubject } from "./bridge.ts";
import { caddyPrograms, startBackend, startCaddy } from "./caddy.ts";
import { caddyUiSubject } from "./caddyui.ts";
import { startTestCoolify } from "./coolify.ts";
import { cloudSubject, storageBoxSubject } from "./hetzner.ts";
import { hubSubject, REVISIONS } from "./hub.ts";
import { robotSubject } from "./robot.ts";

/**
 * What the fault table needs from each provider. A new provider joins the table by adding itself here.
 * `start(secret)` gives a provider with `secret` planted deep in one resource, and:
 * - `provider`: its record of requests and its fault injection
 * - `connection`: the settings that reach it
 * - `read`, `write`: one call of each kind, as `[tool, args]`
 * - `applied()`: whether the provider itself shows the write
 * - `showSecret`: the reads that come closest to the planted secret
 * - `withId(id)`: a read that puts an id in a path
 * - `hugeBody(text)`: a valid reply to `readWhole` that holds the text
 * - `readsOnly`: the fault match for that reply, where `readWhole` makes other requests too
 * - `hollowSuccess`: a reply that claims success, where `[]` is none
 * - `grow(count)`: adds that many resources of the kind `kind`
 *
 * An `opaque` provider has no resources, and can read no write back.
 */
export const faultSubjects = [
  { name: "coolify", start: coolifySubject },
  { name: "hetzner cloud", start: cloudSubject },
  { name: "hetzner storage box", start: storageBoxSubject },
  { name: "robot", start: robotSubject },
  { name: "caddyui", start: caddyUiSubject },
  ...REVISIONS.map((revisions) => ({
    name: `hub, ${revisions} revisions`,
    start: (secret) => hubSubject(secret, revisions),
  })),
  ...["sessions", "per request"].map((serving) => ({
    name: `bridge, ${serving}`,
    opaque: true,
    start: (secret) => bridgeSubject(secret, serving),
  })),
  ...caddyPrograms.map((program) => ({
    name: `caddy ${program.version}`,
    start: (secret) => caddySubject(program, secret),
  })),
];

async function coolifySubject(secret) {
  const sim = await startTestCoolify({ seedData: "empty" });
  const app = sim.addApplication({
    name: "shop",
    env: { API_KEY: secret },
    sim: { logs: [`using ${secret}`] },
  });
  sim.state.servers[0].settings.sentinel_token = secret;
  const ref = `up/application/${app.uuid}`;
  return {
    provider: sim,
    connection: { provider: "coolify", url: sim.url, token: sim.token },
    kind: "application",
    read: ["find", { kind: "application" }],
    write: ["set_env", { targets: [ref], set: { LOG_LEVEL: "debug" } }],
    applied: async () => sim.env(app, "LOG_LEVEL")?.value === "debug",
    showSecret: [
      ["get", { target: ref, view: "full" }],
      ["get", { target: ref, view: "env" }],
      ["logs", { target: ref }],
    ],
    withId: (id) => ["get", { target: `up/application/${id}` }],
    readWhole: ["get", { target: ref, view: "full" }],
    hugeBody: (text) => ({ uuid: app.uuid, name: "shop", status: "running:healthy", custom_field: text }),
    grow: async (count) => {
      for (let index = 0; index < count; index++) sim.addApplication({ name: `app-${index}` });
    },
  };
}

async function caddySubject(program, secret) {
  const backend = await startBackend("hello");
  const caddy = await startCaddy(program, {
    caddyfile: ({ port }) => `http://shop.test:${port} {
      reverse_proxy ${backend.address} {
        header_up X-Chosen-By-User ${secret}
      }
    }`,
  });
  const proxy = await startFaultProxy(caddy.adminUrl);
  onTestFinished(() => proxy.close());
  const getConfig = (args) => ["read_operation", { operation: "caddy.get_config", args }];
  return {
    provider: proxy,
    connection: { provider: "caddy", url: proxy.url, token: "fronting-proxy-Zq81xKp42mWd" },
    kind: "site",
    read: ["find", { kind: "site" }],
    write: ["expose", { domain: "new.test", to: backend.address }],
    applied: async () => (await caddy.fetch("new.test")).text === "hello",
    showSecret: [["get", { target: "shop.test", view: "full" }], getConfig({})],
    withId: (id) => getConfig({ path: ["apps", id] }),
    readWhole: getConfig({}),
    hugeBody: (text) => ({ logging: { logs: { default: { level: text } } } }),
    grow: async (count) => {
      const routes = Array.from({ length: count }, (_, index) => ({
        terminal: true,
        match: [{ host: [`site-${index}.test`] }],
      }));
      await caddy.admin("POST", "/config/apps/http/servers/srv0/routes/...", routes);
    },
  };
}
