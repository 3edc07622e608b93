import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { openStack } from "../support/stack.ts";
import { CADDY_ADDRESS, PROXY_ADDRESS } from "./addresses.ts";
import { BOX } from "./docker-stack.ts";
import { openServers, zoneAtHetzner } from "./move-stack.ts";
import { docker, run } from "./programs.ts";
import { resetLab } from "./reset.ts";
import { startTlsEngine } from "./servers/tls-engine.ts";
import { browse } from "./visitor.ts";

const SITE_URL = "http://shop.example.com/";

test("an application moves from real Docker and Traefik to a model of a server, and back there as a new copy, without an error", async () => {
  const { sim, deploy, underLoad, write } = await openServers(await zoneAtHetzner({ shop: PROXY_ADDRESS }));
  sim.server("localhost").ip = PROXY_ADDRESS;
  const other = sim.addServer({ name: "other", ip: CADDY_ADDRESS });
  const proxy = createServer(async ({ headers, url }, response) => {
    const { status, body } = await sim.visit(`http://${headers.host}${url}`, {}, other);
    response.writeHead(status).end(`${body.trim()} on the model`);
  });
  await once(proxy.listen(80, CADDY_ADDRESS), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  await deploy("shop", "2.0", { domains: SITE_URL });

  for (const to of ["other", "localhost"]) {
    const { answers } = await underLoad(await write("stack.move_app", { app: "shop", to }), [SITE_URL]);
    expect(answers).toEqual(["http site 2.0", "http site 2.0 on the model"]);
  }
  expect(sim.state.applications.map((app) => [app.name, sim.containersOf(app).length])).toEqual([
    ["shop-old", 0],
    ["shop-old-2", 0],
    ["shop", 1],
  ]);
});

test("Traefik gets the certificates of all its domains once DNS has moved, as the plan says", async () => {
  const dns = await zoneAtHetzner({ blog: CADDY_ADDRESS, news: CADDY_ADDRESS });
  const { sim, deploy, finish, write } = await openServers(dns);
  const urls = ["https://blog.example.com/", "https://news.example.com/"];
  sim.server("localhost").ip = PROXY_ADDRESS;
  sim.addServer({ name: "other", ip: CADDY_ADDRESS });
  await deploy("blog", "2.0", { domains: urls.join(), server_uuid: "other" });

  const plan = await write("stack.move_app", { app: "blog", to: "localhost" });
  expect(plan.data.dangers.join()).toContain("meet a TLS error");
  await finish(plan);
  expect(await Promise.all(urls.map((url) => browse(url)))).toEqual(["site 2.0", "site 2.0"]);
});

test("a volume arrives whole on a second engine, with owners, modes and links", async () => {
  onTestFinished(resetLab);
  const { url, certPath } = await startTlsEngine();
  const env = { ...process.env, DOCKER_HOST: url, DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: certPath };
  await run("sh", ["-c", "tar -c -T /dev/null | docker import - empty"], { env });
  await docker("volume", "create", "uploads");
  const folderOf = (options) =>
    run("docker", ["volume", "inspect", "--format", "{{.Mountpoint}}", "uploads"], options);
  const fill = `mkdir -p private/${"long-name-".repeat(20)} empty && head -c 16M /dev/urandom > big && echo secret > 'private/ü b'
    && ln big twin && ln -s /etc/passwd link && mkfifo pipe && chown -hR 1000:50 . && chown 70:70 private
    && chmod 2750 . && chmod 700 private && chmod 4711 big && chmod 1777 empty`;
  await run("sh", ["-c", fill.replaceAll("\n", "")], { cwd: await folderOf() });
  const describeFiles = (cwd) =>
    run(
      "sh",
      ["-c", "find . -printf '%p %y %U:%G %m %n %l\\n' | sort; find . -type f -exec md5sum {} + | sort"],
      { cwd },
    );

  const { write, apply } = openStack({ first: BOX, second: { ...BOX, url, certPath } });
  const plan = await write(
    "docker.copy_volume",
    { volume: "uploads", from: "first" },
    { connection: "second" },
  );
  const copied = await apply(plan);
  expect(copied.outcome, copied.message).toBe("ok");
  expect(await describeFiles(await folderOf({ env }))).toBe(await describeFiles(await folderOf()));
  expect(await run("docker", ["ps", "--all", "--quiet"], { env })).toBe("");
  expect(await docker("ps", "--all", "--quiet", "--filter", "volume=uploads")).toBe("");
});
