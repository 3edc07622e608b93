import { hostArgs, makeCertificate, startTestCaddyUi, textRoute } from "../support/caddyui.ts";
import { describeProvider } from "./harness.ts";

const HOST = { id: "shop.test" };
const REDIRECTION = { id: "old.test" };
const RAW_ROUTE = { id: "raw.test" };

const planned = true;
const irreversible = true;
const readOnly = true;

const disableAll = (table) => (sim) => {
  for (const row of sim.state[table]) row.enabled = false;
  return sim.sync();
};
const withCertificate = (sim) => {
  sim.addCertificate({ name: "shop", domains: "shop.test", ...makeCertificate("shop.test") });
  return sim.sync();
};

const cases = [
  ["create_proxy_host", hostArgs("new.test")],
  ["update_proxy_host", { ...HOST, forward_port: 81 }, { planned }],
  ["delete_proxy_host", HOST, { planned, irreversible }],
  ["enable_proxy_host", HOST, { given: disableAll("proxyHosts") }],
  ["disable_proxy_host", HOST],
  ["set_maintenance", { ...HOST, maintenance: true }],
  ["expose_domain", { domain: "new.test", to: "app:3000" }],
  ["expose_domain", { domain: "shop.test", to: "app:3000" }, { planned }],

  ["create_redirection", { domains: "new.test", forward_domain: "shop.test" }],
  ["update_redirection", { ...REDIRECTION, forward_domain: "raw.test" }, { planned }],
  ["delete_redirection", REDIRECTION, { planned }],
  ["enable_redirection", REDIRECTION, { given: disableAll("redirections") }],
  ["disable_redirection", REDIRECTION],

  ["create_raw_route", { label: "new", json_data: textRoute("new.test") }, { planned, repeat: "acts again" }],
  ["update_raw_route", { id: 1, json_data: textRoute("new.test") }, { planned }],
  ["delete_raw_route", RAW_ROUTE, { planned }],
  ["enable_raw_route", RAW_ROUTE, { given: disableAll("rawRoutes") }],
  ["disable_raw_route", RAW_ROUTE],

  ["create_certificate", () => ({ name: "shop", ...makeCertificate("shop.test") }), { repeat: "acts again" }],
  ["update_certificate", () => ({ id: "shop", ...makeCertificate("shop.test") }), { given: withCertificate }],
  ["delete_certificate", { id: "shop" }, { given: withCertificate, planned }],

  ["sync_server", {}, { given: (sim) => sim.addProxyHost({ domains: "unsynced.test" }), irreversible }],
  ["test_upstream", { host: "app", port: 3000 }, { irreversible, readOnly }],
  ["validate_caddyfile", { caddyfile_src: "a.test {\n  respond a\n}" }, { planned, irreversible, readOnly }],
];

await describeProvider("caddyui", {
  async start() {
    const sim = await startTestCaddyUi();
    sim.addProxyHost({ domains: "shop.test", ssl_enabled: true });
    sim.addRedirection({ domains: "old.test", forward_domain: "shop.test" });
    sim.addRawRoute({ label: "raw", route: textRoute("raw.test") });
    sim.state.upstreams["app:3000"] = { status: 200 };
    await sim.sync();
    return { sim, connection: { provider: "caddyui", url: sim.url, token: sim.token } };
  },
  // This includes the config that each server's Caddy last accepted.
  state: ({ state }) => state,
  volatile: ["id", "created_at", "updated_at", "syncs"],
  // A row that is as requested may not be live yet, so a repeat pushes the config to Caddy again.
  sentByRepeat: ["POST /caddy/reload"],
  cases,
});
