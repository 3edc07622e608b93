import { expect, test } from "vitest";
import { inLab, POLL } from "../support/scenario.ts";
import { SHOP } from "../support/site.ts";
import { rowsOf } from "../support/stack.ts";
import { composeFileOf, openWitnessed } from "../support/witnessed.ts";

test("logs are merged and a machine is measured, across Coolify and its Docker engine", async () => {
  const { call, blind, control, createFromCompose, createRedis } = await openWitnessed();
  const since = new Date(Date.now() - 60_000).toISOString();
  await createRedis("cache");
  expect((await control("start", "cache")).outcome).toBe("ok");
  await createFromCompose(
    composeFileOf({ web: "2.0", worker: "1.9" }, { web: { init: true }, worker: { init: true } }),
  );
  expect((await call("deploy", SHOP)).outcome).toBe("ok");

  const match = "ready to accept|listening on port";
  const linesOf = async (caller, args) =>
    rowsOf((await caller("logs", { since, match, ...args })).data.lines);
  const sources = async () =>
    (await linesOf(call, { target: "project=default" })).map(({ source }) => source);
  await expect
    .poll(sources, POLL)
    .toEqual(["cache", expect.stringMatching(/^shop\/w/), expect.stringMatching(/^shop\/w/)]);
  const [web] = await linesOf(call, { target: "shop", container: "web" });
  expect(web).toMatchObject({ source: "shop/web", count: 1, line: "site 2.0 listening on port 3000" });
  expect(Date.parse(web.time)).toBeGreaterThan(Date.parse(since));
  expect(await linesOf(call, { target: "*", since: "2999-01-01" })).toEqual([]);
  // Coolify passes on the times that Docker gives.
  expect(await linesOf(blind.call, { target: "cache" })).toEqual(await linesOf(call, { target: "cache" }));

  const { data } = await call("report", { topic: "capacity" });
  const [machine, ...others] = rowsOf(data.machines);
  expect(others).toEqual([]);
  expect(machine.memory_used_gib).toBeGreaterThan(0);
  expect(machine.disk_used_gb).toBeGreaterThan(0);
  // Only the lab's engine is on a local socket, where the whole machine can be measured.
  expect(machine.lower_bounds.includes("disk")).toBe(!inLab);
  expect(rowsOf(data.largest)).toContainEqual(
    expect.objectContaining({ application: expect.stringMatching(/^(cache|shop)/), type: "container" }),
  );
});
