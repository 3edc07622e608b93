import { expect, test } from "vitest";
import { openDemoStack } from "./support/demo-stack.ts";
import { startTestDocker } from "./support/docker.ts";
import { openStack, rowsOf } from "./support/stack.ts";
import { startTestDemo } from "./support/whole-demo.ts";

const MINUTE = 60_000;
const linesOf = ({ data }) => rowsOf(data.lines);
const sourcesOf = (result) => [...new Set(linesOf(result).map(({ source }) => source))].sort();

/** A Docker host whose containers have these lines, each as `[minutes ago, text]`. */
async function openHost(logs, settings = {}) {
  const docker = await startTestDocker();
  const now = Math.floor(Date.now() / 1000) * 1000;
  for (const [name, lines] of Object.entries(logs)) {
    const log = lines.map(([minutes, text]) => ({ at: now - minutes * MINUTE, stream: "stdout", text }));
    docker.addContainer({ name, ageMs: 600 * MINUTE, ...settings[name] }).log = log;
  }
  const ago = (minutes) => new Date(now - minutes * MINUTE).toISOString().replace(".000", "");
  return { ...openStack({ box: docker.connection }), docker, ago };
}

test("lines are merged by time, grouped, and cut at since", async () => {
  const { call, ago } = await openHost({
    api: [
      [90, "job 1 failed"],
      [50, "job 2 failed"],
      [30, "reconnected"],
      [10, "job 3 failed"],
    ],
    db: [
      [120, "ready"],
      [40, "too many clients"],
    ],
  });
  const result = await call("logs", { target: "*", since: "1h" });
  expect(linesOf(result)).toEqual([
    { time: ago(40), source: "db", count: 1, first: null, line: "too many clients" },
    { time: ago(30), source: "api", count: 1, first: null, line: "reconnected" },
    { time: ago(10), source: "api", count: 2, first: ago(50), line: "job 3 failed" },
  ]);
  expect(result.unchecked).toBeUndefined();
  expect(linesOf(await call("logs", { target: "api", since: "2h", match: "FAILED" }))).toMatchObject([
    { count: 3 },
  ]);
  expect((await call("logs", { target: "db" })).data).toEqual({
    ref: "box/container/db",
    untrusted: true,
    lines: ["ready", "too many clients"],
  });
});

test("a log that begins late, was cut or cannot be read says so", async () => {
  const busy = Array.from({ length: 10_001 }, (_, index) => [index === 0 ? 90 : 5, "tick"]);
  const { call, ago } = await openHost(
    { young: [[10, "started"]], busy, mute: [] },
    { mute: { hostConfig: { LogConfig: { Type: "none" } } } },
  );
  expect((await call("logs", { target: "*", since: "1h" })).unchecked).toEqual([
    { source: "mute", reason: "unsupported", message: expect.stringContaining('log driver is "none"') },
    { source: "busy", message: `Only the last 10,000 lines were read, which reach back to ${ago(5)}.` },
    { source: "young", message: expect.stringContaining(`begins after since, at ${ago(10)}`) },
  ]);
  expect(await call("logs", { target: "mute", since: "1h" })).toMatchObject({ outcome: "failed" });
});

test("pages hold every row once, while the log grows", async () => {
  const words = [..."ghijklmnop"].map((letter) => letter.repeat(3));
  const { call, docker } = await openHost({ api: words.map((word, index) => [30 - index, word]) });
  const args = { target: "*", since: "1h", lines: 4 };
  const seen = [];
  let page = {};
  do {
    page = await call("logs", { ...args, cursor: page.cursor });
    seen.unshift(...linesOf(page).map(({ line }) => line));
    docker.addLog("api", [words[0], "new"]);
  } while (page.cursor);
  expect(seen).toEqual(words);
  const damaged = (await call("logs", args)).cursor.replace(/-\d+/, "-x");
  expect((await call("logs", { ...args, cursor: damaged })).reason).toBe("invalid_arguments");
});

test("a log is masked before match, with its own secrets and no other's", async () => {
  const secret = "correct-horse-battery";
  const key = [
    "-----BEGIN PRIVATE KEY-----",
    "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC",
    "-----END PRIVATE KEY-----",
  ];
  const { call, ago } = await openHost(
    {
      vault: [[9, `using ${secret}`], ...key.map((line) => [8, line]), [7, "ready"]],
      site: [[5, `GET /${secret}`]],
    },
    { vault: { env: { DB_PASSWORD: secret } } },
  );
  const all = linesOf(await call("logs", { target: "*" }));
  expect(JSON.stringify(all)).not.toContain(key[1]);
  expect(all).toContainEqual(expect.objectContaining({ time: ago(7), line: "ready" }));
  // Masking the visitor's guess would confirm it.
  expect(linesOf(await call("logs", { target: "*", match: "horse" }))).toMatchObject([
    { source: "site", line: `GET /${secret}` },
  ]);
});

test("one call reads a limited number of a platform's resources, and names the rest", async () => {
  const { call, sim } = await openDemoStack();
  for (let index = 0; index < 27; index++) sim.addApplication({ name: `site-${index + 10}`, tags: ["many"] });
  const result = await call("logs", { target: "tag=many" });
  expect(sourcesOf(result)).toHaveLength(25);
  expect(result.unchecked).toMatchObject([{ source: "site-35, site-36", reason: "too_large" }]);
});

test("Coolify gives times for each container of a service, and before 4.2 none", async () => {
  const current = await (await openDemoStack()).call("logs", { target: "analytics", since: "1h" });
  expect(sourcesOf(current)).toEqual(["analytics/postgresql", "analytics/umami"]);
  expect(linesOf(current).filter(({ time }) => time === null)).toEqual([]);

  const old = await (await openDemoStack({ version: "4.1.2" })).call("logs", { target: "shop", since: "1h" });
  expect(linesOf(old)[0]).toMatchObject({ time: null, line: "Listening on port 3000" });
  expect(old.unchecked).toMatchObject([{ source: "shop", message: expect.stringContaining("no times") }]);
});

test("a log that the caller may not read is left out", async () => {
  const { call } = await openDemoStack({ deny: ["coolify.get_database_logs"] });
  const result = await call("logs", { target: "cache,worker" });
  expect(sourcesOf(result)).toEqual(["worker"]);
  expect(result.unchecked).toMatchObject([{ source: "cache", reason: "capability" }]);
});

test("selectors choose by project, server, kind, tag and name across connections", async () => {
  const demo = await startTestDemo();
  const { call } = openStack(demo.connections, { env: demo.env });
  const chosen = async (target) => sourcesOf(await call("logs", { target }));

  expect(await chosen("project=webshop,kind!=database")).toEqual(["admin", "api", "shop", "worker"]);
  expect(await chosen("server=web-1,kind=database")).toEqual(["cache", "shop-db"]);
  expect(await chosen("tag=storefront")).toEqual(["api", "shop"]);
  expect(await chosen("server=tools,project=intranet")).toContain("intranet-wiki-1");
  expect(await chosen("name in (photos,worker)")).toEqual(["photos", "worker"]);
  const shop = linesOf(await call("logs", { target: "*", match: "/products" }));
  expect(shop).toMatchObject([{ source: "shop", count: 1 }]);
  expect(await call("logs", { target: "project=shop" })).toMatchObject({
    reason: "not_found",
    message: expect.stringContaining("Values of project: content, intranet, webshop."),
  });
  expect((await call("logs", { target: "shop,wroker" })).message).toContain('has the name "wroker".');
  expect((await call("logs", { target: "*", source: "build" })).reason).toBe("invalid_arguments");

  demo.simulators.coolify.addApplication({ name: "a=b" });
  const fresh = openStack(demo.connections, { env: demo.env });
  expect((await fresh.call("logs", { target: "a=b" })).data.lines).toEqual(["Listening on port 3000"]);
});
