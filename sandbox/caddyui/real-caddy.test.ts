import { expect, test } from "vitest";
import { caddyPrograms, startBackend, startCaddy } from "../../test/support/caddy.ts";
import { setUp } from "./test-client.ts";

test.for(caddyPrograms)("rows are served by Caddy $version until one spoils the sync", async (program) => {
  const caddy = await startCaddy(program);
  const backend = await startBackend("hello");
  const { ui, send } = await setUp({
    version: "dev",
    caddy: { adminUrl: caddy.adminUrl, listen: `127.0.0.1:${caddy.port}` },
  });
  const target = { forward_host: "127.0.0.1", forward_port: backend.port, enabled: true };

  await send("POST proxy-hosts", { domains: "a.test", ...target });
  expect((await caddy.fetch("a.test")).text).toBe("hello");
  expect((await send("GET /api/caddy-upstreams")).json.upstreams).toMatchObject([
    { address: backend.address },
  ]);
  const form = new URLSearchParams({ host: "127.0.0.1", port: backend.port });
  expect((await send("POST /api/proxy-hosts/test-upstream", form)).json).toMatchObject({
    ok: true,
    status: 200,
  });

  ui.addRedirection({ domains: "old.test", forward_domain: "a.test", preserve_path: true });
  ui.addProxyHost({ domains: "b.test", ...target, access_list: "192.0.2.0/24" });
  ui.addProxyHost({
    domains: "c.test",
    ...target,
    basicauth_enabled: true,
    sim: { basicAuthUsers: ["ops"] },
  });
  await send("POST raw-routes", { enabled: true, caddyfile_src: 'raw.test {\n  respond "raw"\n}' });
  await send("POST proxy-hosts/1/maintenance");
  expect((await caddy.fetch("old.test", "/x")).headers.location).toBe("http://a.test/x");
  expect((await caddy.fetch("raw.test")).text).toBe("raw");
  expect((await caddy.fetch("b.test")).status).toBe(403);
  expect((await caddy.fetch("c.test")).status).toBe(401);
  expect((await caddy.fetch("a.test")).status).toBe(503);

  const json_data = JSON.stringify({ handle: [{ handler: "nope" }] });
  expect((await send("POST raw-routes", { enabled: true, json_data })).status).toBe(201);
  expect((await send("POST proxy-hosts/1/maintenance")).json.maintenance_mode).toBe(false);
  expect((await caddy.fetch("a.test")).status).toBe(503);
  expect((await send("POST /caddy/reload")).text).toMatch(/^caddy rejected proposed config: .*nope/);

  await send("DELETE raw-routes/2");
  expect((await caddy.fetch("a.test")).text).toBe("hello");
  expect((await caddy.config()).admin.listen).toBe(caddy.adminListen);
});
