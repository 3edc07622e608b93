import { startCaddyUi } from "../../../../sandbox/caddyui/index.ts";
import { write } from "../world.ts";

export async function start(options) {
  const sim = await startCaddyUi(options);
  sim.addProxyHost({ domains: "shop.test", forward_host: "shop", forward_port: 3000, tags: "front" });
  await sim.sync();
  return {
    sim,
    hosts: { "caddyui.test": { server: sim, authorization: `Bearer ${sim.token}` } },
    connections: { edge: { provider: "caddyui", url: "http://caddyui.test", token: sim.token } },
  };
}

const shop = (sim) => sim.state.proxyHosts.find(({ domains }) => domains === "shop.test");
const live = (sim) => sim.liveDomains().toSorted();
const onShop = (operation, args) => (sim) => write(`caddyui.${operation}`, { id: shop(sim).id, ...args });
const addBlog = (sim) => sim.addProxyHost({ domains: "blog.test", forward_host: "blog", forward_port: 80 });

export const cases = {
  "row: create a proxy host": {
    call: write("caddyui.create_proxy_host", {
      domains: "blog.test",
      forward_host: "blog",
      forward_port: 80,
    }),
    read: live,
    before: ["shop.test"],
    after: ["blog.test", "shop.test"],
  },
  "row: update a proxy host": {
    call: onShop("update_proxy_host", { forward_port: 4000, websocket_support: true }),
    read: (sim) => [shop(sim).forward_port, shop(sim).websocket_support],
    before: [3000, false],
    after: [4000, true],
  },
  "row: delete the last proxy host": {
    call: onShop("delete_proxy_host"),
    read: (sim) => sim.state.proxyHosts.map((row) => [row.domains, row.forward_port, row.tags]),
    before: [["shop.test", 3000, "front"]],
    after: [],
    undoable: false,
  },
  "row: delete a redirection": {
    async arrange(sim) {
      sim.addRedirection({ domains: "old.test", forward_domain: "shop.test" });
      await sim.sync();
    },
    call: (sim) => write("caddyui.delete_redirection", { id: sim.state.redirections[0].id }),
    read: live,
    before: ["old.test", "shop.test"],
    after: ["shop.test"],
  },
  "row: start maintenance": {
    call: onShop("set_maintenance", { maintenance: true }),
    read: (sim) => shop(sim).maintenance_mode,
    before: false,
    after: true,
  },
  "row: create a raw route": {
    call: write("caddyui.create_raw_route", {
      label: "status",
      json_data: JSON.stringify({
        match: [{ host: ["status.test"] }],
        handle: [{ handler: "static_response", body: "up" }],
      }),
    }),
    read: live,
    before: ["shop.test"],
    after: ["shop.test", "status.test"],
  },
  "row: create a redirection, with no report of the sync": {
    fault: { path: "/caddy/reload", kind: "drop", apply: true },
    call: write("caddyui.create_redirection", { domains: "old.test", forward_domain: "shop.test" }),
    read: live,
    before: ["shop.test"],
    after: ["old.test", "shop.test"],
    outcomes: { finished: "accepted" },
  },
  "row: expose a domain": {
    call: write("caddyui.expose_domain", { domain: "blog.test", to: "blog:80" }),
    read: live,
    before: ["shop.test"],
    after: ["blog.test", "shop.test"],
  },
  "sync a server": {
    arrange: addBlog,
    call: write("caddyui.sync_server"),
    read: live,
    before: ["shop.test"],
    after: ["blog.test", "shop.test"],
    undoable: false,
  },
  "test a backend": {
    call: write("caddyui.test_upstream", { host: "shop", port: 3000 }),
    undoable: false,
  },
  "validate a Caddyfile": {
    call: write("caddyui.validate_caddyfile", { caddyfile_src: "blog.test {\n  reverse_proxy blog:80\n}" }),
    undoable: false,
  },
};
