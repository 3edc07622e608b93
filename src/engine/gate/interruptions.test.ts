import { expect, test } from "vitest";
import { databaseUrl } from "../../../sandbox/coolify/index.ts";
import { startTestCoolify } from "../../../test/support/coolify.ts";
import { hetznerConnection, startTestHetzner } from "../../../test/support/hetzner.ts";
import { openStack } from "../../../test/support/stack.ts";
import { callerWithKey } from "../runtime/caller.ts";

/** The machine `web` carries `shop` and `api`, and `solo` only `blog`. */
async function openMachines() {
  const [cloud, apps] = [await startTestHetzner(), await startTestCoolify({ seedData: "empty" })];
  const machine = (name, ip) => {
    cloud.addServer({ name, ipv4: ip });
    return apps.addServer({ name: `${name}-host`, ip });
  };
  const [web, solo] = [machine("web", "203.0.113.7"), machine("solo", "203.0.113.8")];
  for (const name of ["shop", "api"]) apps.addApplication({ name, server: web });
  apps.addApplication({ name: "blog", server: solo });
  const stack = openStack(
    { prod: hetznerConnection(cloud), apps: { provider: "coolify", url: apps.url, token: apps.token } },
    { capability: "write" },
  );
  const refOf = (name) => `prod/server/${cloud.server(name).id}`;
  const control = (action, name, request) =>
    stack.call("control", { action, targets: [refOf(name)] }, request);
  return { ...stack, cloud, apps, control };
}

test("stopping a machine with several applications is a plan that names them, by any call", async () => {
  const { control, write, cloud } = await openMachines();
  for (const plan of [
    await control("stop", "web"),
    await control("restart", "web"),
    await write("hetzner.shutdown_server", { id: "web" }),
  ]) {
    expect(plan).toMatchObject({
      outcome: "planned",
      data: {
        effect: "destructive",
        dangers: ["Interrupts several resources that depend on web."],
        impact: [expect.stringContaining("2 applications (api, shop)")],
      },
    });
  }
  expect(cloud.server("web").status).toBe("running");
});

test("a machine with one application that runs is stopped at once", async () => {
  const { control, apps } = await openMachines();
  apps.application("api").status = "exited";
  expect([(await control("stop", "solo")).outcome, (await control("stop", "web")).outcome]).toEqual([
    "ok",
    "ok",
  ]);
});

test("the undo of a start is judged by what stands on the machine", async () => {
  const { control, call, cloud } = await openMachines();
  cloud.server("web").status = "off";
  const { change } = await control("start", "web");
  expect((await call("undo", { change })).outcome).toBe("planned");
});

test("where nobody can tell what runs on a machine, the plan says so", async () => {
  const { control, call, apps } = await openMachines();
  const unknown = ["May interrupt several resources: not all that depends on solo could be checked."];
  const key = callerWithKey({ id: 1, name: "ci", capability: "write", connections: ["prod"] });
  const narrow = await control("stop", "solo", { caller: key });
  expect(narrow.data.dangers).toEqual(unknown);
  const deletion = { operation: "hetzner.delete_server", args: { id: "solo" } };
  expect((await call("write_operation", deletion, { caller: key })).data.impact).toEqual([
    "What depends on it at other connections is not known.",
  ]);
  expect(apps.requests).toEqual([]);

  apps.inject({ kind: "reply", status: 403, body: { message: "No." }, times: Infinity });
  const silent = await control("stop", "solo");
  expect(silent.data.dangers).toEqual(unknown);
  expect(silent.unchecked).toEqual([expect.objectContaining({ source: "apps" })]);
});

async function openDatabase(users, others = 0) {
  const apps = await startTestCoolify({ seedData: "empty" });
  const env = { DATABASE_URL: databaseUrl(apps.addDatabase({ name: "main-db" })) };
  for (let n = 0; n < others; n++) apps.addApplication({ name: `other-${n}` });
  for (const name of users) apps.addApplication({ name, env });
  return openStack({ apps: { provider: "coolify", url: apps.url, token: apps.token } });
}

test.each([
  [["shop"], false],
  [["shop", "api"], true],
])("stopping a database that %j use needs a plan: %s", async (users, isPlan) => {
  const { call } = await openDatabase(users);
  const { outcome } = await call("control", { action: "stop", targets: ["main-db"] });
  expect(outcome).toBe(isPlan ? "planned" : "ok");
});

test("the plan to delete a database among 47 applications names its user, or says what it did not read", async () => {
  const { write } = await openDatabase(["shop"], 46);
  const { data, unchecked = [] } = await write("coolify.delete_database", { uuid: "main-db" });
  const isNamed = data.impact.some((sentence) => sentence.includes("1 application (shop)"));
  expect(isNamed || unchecked.some(({ message }) => message.includes("were not read"))).toBe(true);
});
