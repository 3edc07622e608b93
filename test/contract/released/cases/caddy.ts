import { startFaultProxy } from "../../../../sandbox/kit/fault-proxy.ts";
import { caddyPrograms, plainServer, ROUTES, startCaddy, textRoute } from "../../../support/caddy.ts";
import { write } from "../world.ts";

export const skip = caddyPrograms.length === 0;

export async function start(options) {
  const proxy = { handler: "reverse_proxy", upstreams: [{ dial: "shop.test:80" }] };
  const routes = [{ match: [{ host: ["shop.test"] }], handle: [proxy] }, textRoute("Hello", "hello.test")];
  const sim = await startCaddy(caddyPrograms.at(-1), { json: plainServer(routes) });
  return {
    sim,
    ports: { site: sim.port, admin: new URL(sim.adminUrl).port },
    hosts: { "caddy.test": { server: await startFaultProxy(sim.adminUrl, options) } },
    connections: { edge: { provider: "caddy", url: "http://caddy.test", persist: "resume" } },
  };
}

/** The names, backends and texts in the running routes, in their order. */
async function sites(caddy) {
  const routes = JSON.stringify((await caddy.config()).apps.http.servers.srv0.routes);
  return routes.match(/(?<="(host":\[|dial":|body":)")[^"]+/g).join(" ");
}

const before = "shop.test:80 shop.test Hello hello.test";

export const cases = {
  "config: add a proxy": {
    call: write("caddy.add_proxy", { domain: "blog.test", to: "blog.test:80" }),
    read: sites,
    before,
    after: `${before} blog.test:80 blog.test`,
  },
  "config: change a backend": {
    call: write("caddy.update_proxy", { site: "shop.test", to: "store.test:80" }),
    read: sites,
    before,
    after: "store.test:80 shop.test Hello hello.test",
  },
  "config: remove a site": {
    call: write("caddy.remove_site", { site: "hello.test" }),
    read: sites,
    before,
    after: "shop.test:80 shop.test",
  },
  "config: set a value": {
    call: write("caddy.set_config", { path: [...ROUTES, 1, "handle", 0, "body"], value: "Welcome" }),
    read: sites,
    before,
    after: "shop.test:80 shop.test Welcome hello.test",
  },
  "load a config": {
    async call(caddy) {
      const config = await caddy.config();
      config.apps.http.servers.srv0.routes = [textRoute("Closed", "shop.test")];
      return write("caddy.load_config", { config });
    },
    read: sites,
    before,
    after: "Closed shop.test",
  },
  "adapt a Caddyfile": {
    call: write("caddy.adapt_config", { caddyfile: "http://blog.test {\n  respond Hello\n}" }),
    undoable: false,
  },
  "stop the process": {
    call: write("caddy.stop_process"),
    undoable: false,
  },
};
