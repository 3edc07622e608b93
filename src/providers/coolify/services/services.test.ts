import { expect, test } from "vitest";
import { stringify } from "yaml";
import { openPlatform } from "../../../../test/support/coolify-platform.ts";

const [A, B] = ["https://a.example.com", "https://b.example.com"];
const image = "nginx:alpine";
const FILE = { web: { image }, api: { image }, cache: { image: "redis:7" } };
const TOOL = { uuid: "tool" };

const urlsOf = (urls) => Object.entries(urls).map(([name, url]) => ({ name, url }));

async function openTool() {
  const platform = await openPlatform();
  const service = platform.sim.addService({
    name: "tool",
    docker_compose_raw: stringify({ services: FILE }),
  });
  return {
    ...platform,
    service,
    setUrls: (urls) => platform.run("update_service", { ...TOOL, urls: urlsOf(urls) }),
    domains: () => service.applications.map(({ fqdn }) => fqdn),
  };
}

test("urls that Coolify saved in part are reported, and can be undone", async () => {
  const { setUrls, undo, domains } = await openTool();
  const result = await setUrls({ web: "https://shop.example.com", api: A });
  expect([result.outcome, domains()]).toEqual(["failed", [null, A]]);
  expect(result.message).toContain('used by application "shop"');
  expect(result.undoable).toBe(true);
  expect([(await undo(result)).outcome, domains()]).toEqual(["ok", [null, null]]);
});

test("an undo of urls is stale once one of its containers has a third domain", async () => {
  const { setUrls, undo, domains } = await openTool();
  const result = await setUrls({ web: "https://shop.example.com", api: A });
  await setUrls({ web: B });
  expect([(await undo(result)).outcome, domains()]).toEqual(["refused", [B, A]]);
});

test("a domain moves between containers and back, in whatever order they are named", async () => {
  const { setUrls, undo, domains } = await openTool();
  await setUrls({ web: A });
  const moved = await setUrls({ api: A, web: B });
  expect([moved.outcome, domains()]).toEqual(["ok", [B, A]]);
  expect([(await undo(moved)).outcome, domains()]).toEqual(["ok", [A, null]]);
});

test.each([
  [{ cache: { image: "valkey/valkey:8" } }, 'may stop treating "cache" as a database'],
  [{ api: { image: "docker.io/library/postgres" } }, 'may treat "api" as a database'],
  [{ api: undefined }, 'The file has no "api"'],
  [{ web: { environment: ["A=a"], build: { args: { B: "b" } } }, cache: { image: "redis:8" } }, undefined],
])("the plan for a file with %j warns: %s", async (entries, warning) => {
  const { write } = await openTool();
  const docker_compose_raw = stringify({ services: { ...FILE, ...entries } });
  const plan = await write("update_service", { ...TOOL, docker_compose_raw });
  expect(plan.outcome).toBe("planned");
  expect(plan.data.warnings ?? []).toEqual(warning ? [expect.stringContaining(warning)] : []);
});

test("a record that was left over cannot bring its image back by accident", async () => {
  const { run, service } = await openTool();
  const services = { web: { image }, cache: { image: "valkey/valkey:8" } };
  await run("update_service", { ...TOOL, docker_compose_raw: stringify({ services }) });
  const file = service.docker_compose_raw;
  const cache = { ...TOOL, database_uuid: "cache", exclude_from_status: true };
  const results = [
    await run("update_service_application", { ...TOOL, app_uuid: "api", exclude_from_status: true }),
    await run("update_service_database", cache),
    await run("update_service_database", { ...cache, ...services.cache }),
  ];
  expect(results.map(({ outcome }) => outcome)).toEqual(["refused", "refused", "ok"]);
  expect(service.docker_compose_raw).toBe(file);
});

test.each([
  ["has left the file", { api: undefined }],
  ["is no database any more", { cache: { image: "valkey/valkey:8" } }],
])("a service is up although Coolify keeps the record of a container that %s", async (_, entries) => {
  const { run, call, sim, service } = await openTool();
  await run("update_service", {
    ...TOOL,
    docker_compose_raw: stringify({ services: { ...FILE, ...entries } }),
  });
  const status = async () => (await call("get", { target: "tool" })).data.status;
  await run("stop_service", TOOL);
  expect([(await run("start_service", TOOL)).outcome, await status()]).toEqual(["ok", "running"]);
  expect([...service.applications, ...service.databases].map(({ status }) => status)).toContain("exited");

  sim.hostOf(service.sim.server).stop(`web-${service.uuid}`);
  service.applications[0].status = "exited";
  expect(await status()).toBe("degraded:unhealthy");
});
