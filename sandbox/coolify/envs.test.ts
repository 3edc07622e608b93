import { expect, it } from "vitest";
import { type Row, setUp } from "./test-client.ts";

async function setUpEnvs() {
  const client = await setUp({ seedData: "empty" });
  const app = client.sim.addApplication({ name: "app" });
  return { ...client, app, envs: `/applications/${app.uuid}/envs` };
}

it("makes a preview twin that gives a shown-once value away, and never touches it again", async () => {
  const { call, get, envs } = await setUpEnvs();
  const { body } = await call(`POST ${envs}`, { key: "A", value: " one\n", is_shown_once: true });
  expect((await get<Row[]>(envs)).map((row) => [row.is_preview, row.value])).toEqual([
    [false, undefined],
    [true, "one"],
  ]);
  expect((await call(`POST ${envs}`, { key: "A", value: "two" })).status).toBe(409);
  await call(`DELETE ${envs}/${body.uuid}`);
  expect(await get(envs)).toMatchObject([{ is_preview: true, value: "one" }]);
});

it("erases an omitted value and is_literal, but keeps the other flags", async () => {
  const { sim, call, app, envs } = await setUpEnvs();
  const env = sim.addEnv(app, {
    key: "A",
    value: "one",
    is_literal: true,
    is_buildtime: false,
    comment: "note",
  });
  expect((await call(`PATCH ${envs}`, { key: "A" })).status).toBe(201);
  expect(env).toMatchObject({ value: null, is_literal: false, is_buildtime: false, comment: "note" });
});

it.each(["is_multiline", "is_shown_once"])("crashes when a set %s is omitted", async (flag) => {
  const { sim, call, app, envs } = await setUpEnvs();
  const env = sim.addEnv(app, { key: "A", value: "one", [flag]: true });
  expect((await call(`PATCH ${envs}`, { key: "A", value: "two" })).status).toBe(500);
  expect(env.value).toBe("one");
  expect((await call(`PATCH ${envs}`, { key: "A", value: "two", [flag]: true })).status).toBe(201);
});

it("refuses unknown fields on a single route, drops them in bulk, and writes bulk up to the bad item", async () => {
  const { sim, call, app, envs } = await setUpEnvs();
  const item = { key: "A", value: "one", is_build_time: false };
  expect((await call(`POST ${envs}`, item)).body.errors).toEqual({
    is_build_time: ["This field is not allowed."],
  });
  expect((await call(`PATCH ${envs}/bulk`, { data: [item, { key: "1 bad" }, { key: "B" }] })).status).toBe(
    422,
  );
  expect([sim.env(app, "A")?.is_buildtime, sim.env(app, "B")]).toEqual([true, undefined]);
});

it("ignores the preview and build flags on a service, and replies with the row", async () => {
  const { sim, call } = await setUpEnvs();
  const service = sim.addService({ name: "tool" });
  sim.state.sharedEnvs["team.KEY"] = "shared";
  const item = { key: "A", value: "{{team.KEY}}", is_literal: true, is_preview: true, is_buildtime: false };
  const { body } = await call(`POST /services/${service.uuid}/envs`, item);
  expect(body).toMatchObject({
    real_value: "'shared'",
    is_shared: true,
    is_preview: false,
    is_buildtime: true,
  });
  expect(service.sim.envs).toHaveLength(1);
});

it("reaches the container only with a restart", async () => {
  const { sim, call, app, envs } = await setUpEnvs();
  await call(`POST ${envs}`, { key: "A", value: "one" });
  sim.settle();
  expect(app.sim.runningEnv).toEqual({});
  await call(`POST /applications/${app.uuid}/restart`);
  sim.settle();
  expect(app.sim.runningEnv).toEqual({ A: "one" });
});
