import { expect, test } from "vitest";
import { startTestCoolify } from "../../../test/support/coolify.ts";
import { openDemoStack } from "../../../test/support/demo-stack.ts";
import { openStack, rowsOf } from "../../../test/support/stack.ts";

test("a target may be a ref, an id, a name, a domain or a URL", async () => {
  const { call, ref, sim } = await openDemoStack();
  const forms = [
    ref("shop"),
    sim.application("shop").uuid,
    "shop",
    "apps/application/shop",
    "Shop.Example.com.",
    "https://shop.example.com/cart",
  ];
  for (const target of forms) expect((await call("get", { target })).data.ref).toBe(ref("shop"));
});

test("several matches are refused with the candidates, and none with the nearest", async () => {
  const { call, sim, writes } = await openDemoStack();
  sim.addApplication({ name: "blog" });
  const ambiguous = await call("deploy", { targets: ["blog"] });
  expect(ambiguous).toMatchObject({ outcome: "refused", reason: "ambiguous" });
  expect(rowsOf(ambiguous.data).map(({ name }) => name)).toEqual(["blog", "blog"]);
  expect(await call("deploy", { targets: ["shopp"] })).toMatchObject({
    reason: "not_found",
    message: expect.stringContaining("Nearest: shop"),
  });
  expect(await call("deploy", { targets: ["web-1"] })).toMatchObject({ reason: "unsupported" });
  expect(writes()).toEqual([]);
});

test("a write resolves on fresh data, though a read has just filled the cache", async () => {
  const { call, sim } = await openDemoStack();
  const [shop, blog] = [sim.application("shop"), sim.application("blog")];
  await call("find");
  [shop.name, blog.name] = ["blog", "shop"];
  expect((await call("set_env", { targets: ["shop"], set: { PORT: "1" } })).data.ref).toContain(blog.uuid);
});

test("repeated and simultaneous searches share one request, and a write clears it", async () => {
  const { call, sim, ref } = await openDemoStack();
  const lists = () => sim.requests.filter(({ path }) => path.endsWith("/applications")).length;
  const find = () => call("find", { kind: "application", query: "blog" });
  await Promise.all([find(), find()]);
  await find();
  expect(lists()).toBe(1);
  await call("control", { action: "stop", targets: [ref("blog")] });
  expect(rowsOf((await find()).data)[0].status).toBe("exited");
});

test("a connection that does not answer is named by a read, and stops a write by name", async () => {
  const [up, down] = [await startTestCoolify(), await startTestCoolify({ seed: "other" })];
  const { call, read } = openStack({
    up: { provider: "coolify", url: up.url, token: up.token },
    down: { provider: "coolify", url: down.url, token: down.token },
  });
  down.state.apiEnabled = false;
  const ref = `up/application/${up.application("shop").uuid}`;

  const unchecked = [{ source: "down", reason: "permission_denied" }];
  expect(await call("find", { query: "shop.example.com" })).toMatchObject({
    outcome: "ok",
    total: 1,
    unchecked,
  });
  expect(await call("get", { target: "shop" })).toMatchObject({ outcome: "ok", unchecked });
  expect(await call("get", { target: "only-down-there" })).toMatchObject({ outcome: "failed" });
  expect(await call("deploy", { targets: ["shop"] })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining(ref),
  });
  expect((await call("deploy", { targets: [ref] })).outcome).toBe("ok");

  expect(await read("coolify.get_version")).toMatchObject({ reason: "ambiguous" });
  expect((await read("coolify.get_version", {}, { connection: "up" })).outcome).toBe("ok");
  expect((await read("coolify.get_application", { uuid: ref })).outcome).toBe("ok");
  expect(await read("coolify.get_application", { uuid: ref }, { connection: "down" })).toMatchObject({
    reason: "invalid_arguments",
  });
});
