import { expect, test } from "vitest";
import { openDemoStack } from "../../../test/support/demo-stack.ts";
import { openHetzner } from "../../../test/support/hetzner.ts";
import { LOCAL_PERSON } from "../runtime/caller.ts";

const PERSON = { caller: LOCAL_PERSON };
const approve = (call, { change, confirm }) => call("apply", { change, confirm }, PERSON);

test("an undo that would hand over another project's secret is a plan", async () => {
  const { call, write, sim, variable } = await openDemoStack({}, { capability: "write" });
  const reference = "{{project.ERROR_TRACKER_KEY}}";
  sim.addEnv(sim.application("blog"), { key: "TRACKER", value: reference });
  const unset = await call("set_env", { targets: ["blog"], unset: ["TRACKER"] });
  await call("set_env", { targets: ["blog"], unset: ["TRACKER"], preview: true });
  const moved = await write("coolify.move_application", { uuid: "blog", project_uuid: "webshop" });
  expect([unset.outcome, moved.outcome]).toEqual(["ok", "ok"]);

  const undo = await call("undo", { change: unset.change });
  expect(undo.outcome).toBe("planned");
  expect(undo.data.dangers).toEqual([expect.stringContaining(reference)]);
  expect(variable("blog", "TRACKER")).toBeUndefined();
});

test.each([
  ["a person", PERSON],
  ["the agent itself", {}],
])("a database that %s made private is opened again only by a plan", async (_, who) => {
  const { call, sim } = await openDemoStack({}, { capability: "write" });
  Object.assign(sim.database("shop-db"), { is_public: true, public_port: 5433 });
  const args = { uuid: "shop-db", is_public: false };
  const asked = await call("write_operation", { operation: "coolify.update_database", args }, who);
  const closed = asked.outcome === "planned" ? await approve(call, asked) : asked;
  expect(closed.outcome).toBe("ok");

  expect((await call("undo", { change: closed.change })).outcome).toBe("planned");
  expect(sim.database("shop-db").is_public).toBe(false);
});

test("an agent removes what it added at once, and what a person added only by a plan", async () => {
  const { call } = await openHetzner({ capability: "write" });
  const point = (name, who) =>
    call(
      "write_operation",
      { operation: "hetzner.point_dns_name", args: { name, values: ["203.0.113.9"] } },
      who,
    );
  const own = await point("mine.example.com");
  const theirs = await approve(call, await point("theirs.example.com", PERSON));

  expect((await call("undo", { change: own.change })).outcome).toBe("ok");
  expect((await call("undo", { change: theirs.change })).outcome).toBe("planned");
});

test("undoing one's own protection lowers it, and is a plan", async () => {
  const { call, write, sim } = await openHetzner({ capability: "write" });
  sim.addServer({ name: "new" });
  const { change } = await write("change_server_protection", { id: "new", delete: true, rebuild: true });
  expect((await call("undo", { change })).data.dangers).toEqual(["Lowers a protection."]);
});

test("undoing a start of several resources interrupts them, and is a plan", async () => {
  const { call, sim } = await openHetzner({ capability: "write" });
  for (const name of ["one", "two"]) sim.addServer({ name, status: "off" });
  const { change } = await call("control", { action: "start", targets: ["one", "two"] });
  expect((await call("undo", { change })).data.dangers).toEqual(["Interrupts 2 resources."]);
});

test("an agent does not make a person's change its own by finishing it", async () => {
  const { call, sim } = await openHetzner({ capability: "write" });
  const byPerson = async (tool, args) => approve(call, await call(tool, args, PERSON));
  const point = (values, ttl) =>
    byPerson("write_operation", {
      operation: "hetzner.point_dns_name",
      args: { name: "theirs.example.com", values, ttl },
    });
  await point(["203.0.113.8"], 300);
  const { change } = await point(["203.0.113.8", "203.0.113.9"], 600);
  const removed = await byPerson("undo", { change });

  // The person brings the second address back, and only the TTL is left to do.
  const body = { error: { code: "forbidden", message: "No." } };
  sim.cloud.inject({ kind: "reply", status: 403, body, path: "/change_ttl" });
  expect((await byPerson("undo", { change: removed.change })).outcome).toBe("failed");
  const finished = await call("undo", { change: removed.change });
  expect(finished.outcome, finished.message).toBe("ok");

  expect((await call("undo", { change: finished.change })).outcome).toBe("planned");
});
