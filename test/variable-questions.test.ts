import { expect, test } from "vitest";
import { openDemoStack } from "./support/demo-stack.ts";
import { startTestDocker } from "./support/docker.ts";
import { openStack, rowsOf } from "./support/stack.ts";
import { startTestDemo } from "./support/whole-demo.ts";

const COMPARE = "stack.compare_variables";
const SECRET = "sk_Zq81xKp42mWdT7vB";
const found = ({ data }) =>
  rowsOf(data).map(({ name, variable, note }) => [name, variable, note ?? ""].join(" ").trim());

test("find names who has a variable on every connection, and a container only for its own", async () => {
  const demo = await startTestDemo();
  const { call } = openStack(demo.connections, { env: demo.env });
  expect(found(await call("find", { variable: "database_url" }))).toEqual([
    "api DATABASE_URL",
    "worker DATABASE_URL",
    "intranet-wiki-1 DATABASE_URL",
  ]);
  expect(found(await call("find", { variable: "JWT_*", kind: "container" }))).toEqual([
    expect.stringMatching(/ JWT_SECRET container of api$/),
  ]);
  const [{ name }] = rowsOf((await call("get", { target: "photos", view: "env" })).data);
  expect(rowsOf((await call("find", { variable: name, connection: "home" })).data)).toContainEqual(
    expect.objectContaining({ name: "photos", variable: name }),
  );
});

test("find follows shared variables and previews, and never looks at a value", async () => {
  const { call, sim } = await openDemoStack();
  sim.addSharedVariable({ key: "STRIPE_KEY", value: SECRET });
  sim.addSharedVariable({
    key: "STRIPE_HOOK",
    value: SECRET,
    type: "project",
    owner: sim.project("webshop"),
  });
  sim.addEnv(sim.application("shop"), { key: "BILLING", value: "{{team.STRIPE_KEY}}" });
  sim.addEnv(sim.application("blog"), { key: "STRIPE_KEY", value: SECRET, is_preview: true });
  const result = await call("find", { variable: "STRIPE*" });
  expect(found(result).sort()).toEqual([
    "blog STRIPE_KEY previews only",
    "shop BILLING uses {{team.STRIPE_KEY}}",
    "the team STRIPE_KEY shared as {{team.STRIPE_KEY}}",
    "webshop STRIPE_HOOK shared as {{project.STRIPE_HOOK}}",
  ]);
  expect(JSON.stringify(result)).not.toContain(SECRET);
  expect(found(await call("find", { variable: `*${SECRET}*` }))).toEqual([]);
  expect((await call("find", { variable: `STRIPE_KEY=${SECRET}` })).reason).toBe("invalid_arguments");
  expect((await call("find", { variable: "PORT", kind: "project" })).reason).toBe("unsupported");
});

test("find says whose variables it could not read", async () => {
  const { call } = await openDemoStack({ version: "4.2.0", deny: ["coolify.list_service_variables"] });
  expect((await call("find", { variable: "PORT" })).unchecked).toMatchObject([
    { source: "analytics", reason: "capability" },
    { source: "apps/shared variables", reason: "unsupported" },
  ]);
});

async function openPair(settings, options) {
  const stack = await openDemoStack(settings, options);
  const { sim } = stack;
  sim.addSharedVariable({ key: "KEY", value: SECRET });
  sim.addSharedVariable({ key: "DB", value: "one", type: "project", owner: sim.project("webshop") });
  sim.addSharedVariable({ key: "DB", value: "two", type: "project", owner: sim.project("content") });
  const pairs = {
    EQUAL: [SECRET, SECRET],
    BY_REFERENCE: ["{{team.KEY}}", SECRET],
    UNEQUAL: [SECRET, `${SECRET}0`],
    BY_PROJECT: ["{{project.DB}}", "{{project.DB}}"],
    DANGLING: ["{{team.GONE}}", "{{team.GONE}}"],
    INTERPOLATED: ["$UNEQUAL", "$UNEQUAL"],
  };
  const apps = [sim.application("worker"), sim.application("docs")];
  for (const [index, app] of apps.entries()) {
    app.sim.envs = [];
    for (const [key, values] of Object.entries(pairs)) sim.addEnv(app, { key, value: values[index] });
    sim.addEnv(app, { key: "LOCKED", value: SECRET, is_shown_once: index === 0 });
    sim.addEnv(app, { key: `ONLY_${index}`, value: SECRET });
  }
  sim.env(apps[0], "EQUAL", true).value = "for previews";
  return { ...stack, compare: (args) => stack.read(COMPARE, { targets: ["worker", "docs"], ...args }) };
}

test("a comparison gives names and nothing of a value", async () => {
  const { compare, ref } = await openPair({}, { capability: "read" });
  expect((await compare()).data).toEqual({
    first: ref("worker"),
    second: ref("docs"),
    same: ["BY_REFERENCE", "EQUAL"],
    different: ["BY_PROJECT", "UNEQUAL"],
    only_in_first: ["ONLY_0"],
    only_in_second: ["ONLY_1"],
    cannot_tell: ["DANGLING", "INTERPOLATED", "LOCKED"],
  });
  expect((await compare({ preview: true, variables: ["EQUAL", "OTHER"] })).data).toMatchObject({
    same: [],
    different: ["EQUAL"],
    in_neither: ["OTHER"],
  });
  expect((await compare({ targets: ["docs", ref("docs")] })).reason).toBe("invalid_arguments");
});

test("a token that may not read values still shows which names differ", async () => {
  const { compare } = await openPair({ abilities: ["read"] });
  expect(await compare()).toMatchObject({
    message: expect.stringContaining("hides a value"),
    data: { same: [], different: [], only_in_first: ["ONLY_0"] },
  });
});

test("a caller who may set an app's variables but not the shared ones cannot test a guess at those", async () => {
  const { data } = await (await openPair({ deny: ["coolify.update_shared_*"] })).compare();
  expect(data).toMatchObject({ same: ["EQUAL"], different: ["UNEQUAL"] });
  expect((await (await openPair()).compare()).data.same).toContain("BY_REFERENCE");
});

test.each([
  ["read", "read", {}, "same"],
  ["write", "write", {}, "same"],
  ["write", "read", {}, "cannot_tell"],
  ["read", "write", {}, "cannot_tell"],
  ["write", "write", { deny: ["coolify.set_*"] }, "cannot_tell"],
])(
  "with %s on an app, %s on a container and %j, an equal value is %s",
  async (onApps, onBox, rules, verdict) => {
    const { sim } = await openPair();
    const docker = await startTestDocker();
    docker.addContainer({ name: "vault", env: { EQUAL: SECRET } });
    const { read } = openStack({
      apps: { provider: "coolify", url: sim.url, token: sim.token, capability: onApps, ...rules },
      box: { ...docker.connection, capability: onBox },
    });
    const { data } = await read(COMPARE, { targets: ["worker", "vault"], variables: ["EQUAL"] });
    expect(data[verdict]).toEqual(["EQUAL"]);
  },
);

test("search and the env view lead to the comparison", async () => {
  const { call } = await openDemoStack();
  for (const query of ["compare env vars of two apps", "do staging and production have the same secrets"])
    expect((await call("search_operations", { query })).data.rows[0][0], query).toBe(COMPARE);
  expect((await call("get", { target: "api", view: "env" })).message).toContain(COMPARE);
});
