import { describe, expect, test } from "vitest";
import { openStack, rowsOf } from "../../../../../test/support/stack.ts";
import { AWKWARD, BCRYPT, openWorkloads } from "../../../../../test/support/variables.ts";

const storedRows = ({ sim }) => sim.envs.map(({ updated_at, ...row }) => row);
const SET = "coolify.set_application_variables";

test.each(["image", "built", "composeApplication", "service"])(
  "each value reaches the container of: %s",
  async (kind) => {
    const { make, deliver, received } = await openWorkloads();
    const workload = await make[kind]();
    await deliver(workload, AWKWARD);
    expect(received(workload, AWKWARD)).toEqual(AWKWARD);
  },
);

test("a value is stored as it reads wherever flags alone deliver it", async () => {
  const { sim, make, setEnv } = await openWorkloads();
  const application = await make.image();
  expect((await setEnv(application, AWKWARD)).outcome).toBe("ok");
  const escaped = Object.keys(AWKWARD).filter(
    (key) => (sim.env(application, key).value ?? "") !== AWKWARD[key],
  );
  expect(escaped.join(" ")).toBe(
    "LAST_BACKSLASH APOSTROPHE ESCAPED_APOSTROPHE JSON_WITH_SIGNS JSON_WITH_DOLLARS JSON_LINES SPACES LAST_LINE_BREAK",
  );
  expect(await setEnv(application, AWKWARD)).toMatchObject({ outcome: "ok", undoable: false });
});

test("a refusal stores none of the call's variables, on any target, and repeats no value", async () => {
  const { make, call } = await openWorkloads();
  const [application, database] = [await make.image(), await make.database()];
  const result = await call("set_env", {
    targets: [application.uuid, database.uuid],
    set: { FINE: "1", NOTE: 'say "hello"' },
  });
  expect(result).toMatchObject({
    outcome: "refused",
    message: expect.stringMatching(/NOTE: .*quotes.*base64/),
  });
  expect(JSON.stringify(result)).not.toContain("hello");
  expect([application.sim.envs, database.sim.envs]).toEqual([[], []]);
});

test.each([
  ["a\0b", /NUL/],
  ["a\ud800", /Unicode/],
  ["x".repeat(128 * 1024), /128 KiB/],
])("what no variable can hold is refused (%#)", async (value, cause) => {
  const { make, setEnv } = await openWorkloads();
  expect(await setEnv(await make.image(), { NOTE: value })).toMatchObject({
    outcome: "refused",
    message: expect.stringMatching(cause),
  });
});

test("on Swarm, which knows no quotes, a hash goes unquoted and a quote is refused", async () => {
  const { sim, make, setEnv } = await openWorkloads();
  const application = await make.image();
  sim.server("localhost").settings.is_swarm_manager = true;
  await setEnv(application, { HASH: BCRYPT });
  expect(sim.env(application, "HASH")).toMatchObject({ value: BCRYPT, is_literal: false });
  expect((await setEnv(application, { NOTE: "it's" })).message).toContain("Swarm");
});

describe.each(["nixpacks", "dockerfile", "railpack"])("a build with %s", (buildPack) => {
  test("gets each value too, unless that was planned", async () => {
    const { make, setEnv, deliver } = await openWorkloads();
    const application = await make.built(buildPack);
    const plan = await setEnv(application, AWKWARD);
    expect(plan).toMatchObject({
      outcome: "planned",
      data: { dangers: [expect.stringContaining("is_buildtime: false")] },
    });
    await deliver(application, AWKWARD);
    const differing = Object.keys(AWKWARD).filter((key) => application.sim.buildEnv[key] !== AWKWARD[key]);
    expect(plan.data.dangers[0].split(":")[0]).toBe(differing.join(", "));
    expect(differing).not.toContain("HASH");
  });

  test("is no reason to plan a variable that it does not get", async () => {
    const { make, write } = await openWorkloads();
    const { uuid } = await make.built(buildPack);
    expect((await write(SET, { uuid, variables: AWKWARD, is_buildtime: false })).outcome).toBe("ok");
  });
});

test.each([
  [{ repository: "https://github.com/example/site.git" }, "planned"],
  [{ image: "registry.lab.test/site:2.0" }, "ok"],
])("launching %j with an apostrophe in a variable is %s", async (source, outcome) => {
  const { write } = await openWorkloads();
  const result = await write("stack.launch_app", { name: "wiki", ...source, variables: { TITLE: "it's" } });
  expect(result.outcome).toBe(outcome);
  expect(JSON.stringify(result)).not.toContain("only after a redeploy");
});

test("the check goes by what Coolify would write, not by what it stored", async () => {
  const { sim, make, setEnv, approved, call } = await openWorkloads();
  const application = await make.image();
  sim.addSharedVariable({ key: "MOTTO", value: "it's", is_shown_once: true });
  const result = await approved(await setEnv(application, { MOTTO: "{{team.MOTTO}}" }));
  expect(result).toMatchObject({ outcome: "failed", reason: "verification_failed" });
  await call("undo", { change: result.change });
  expect(application.sim.envs).toEqual([]);
});

test("only a result without a redeploy says that one is needed", async () => {
  const { make, setEnv, deliver, call } = await openWorkloads();
  const application = await make.image();
  expect((await setEnv(application, { A: "1", B: "1" })).message).toContain("only after a redeploy");
  await deliver(application, { A: "2" });
  const result = await setEnv(application, { A: "3" }, { unset: ["B"], redeploy: true });
  expect(JSON.stringify([result, await call("undo", { change: result.change })])).not.toContain(
    "only after a redeploy",
  );

  application.sim.nextDeployments.push("build_fails");
  const failed = await setEnv(application, { A: "4" }, { redeploy: true });
  expect(rowsOf(failed.data.steps)[0].message).toContain("only after a redeploy");
});

test.each(["image", "database", "service"])(
  "undo restores rows that were stored wrongly, as they were, on: %s",
  async (kind) => {
    const { sim, make, write, call, approved } = await openWorkloads();
    const workload = await make[kind]();
    const rows = [
      { value: BCRYPT },
      { value: "it's", is_literal: true },
      { value: "a\nb" },
      { value: 'say "hi"', is_multiline: true },
    ];
    for (const [index, row] of rows.entries()) sim.addEnv(workload, { key: `V${index}`, ...row });
    const before = storedRows(workload);
    const variables = { V0: "a #b", V1: "$x", V2: "c\nd", V3: "plain" };
    const { change } = await write(`coolify.set_${workload.sim.kind}_variables`, {
      uuid: workload.uuid,
      variables,
      comment: "New",
    });
    expect(storedRows(workload)).not.toEqual(before);
    expect((await approved(await call("undo", { change }))).outcome).toBe("ok");
    expect(storedRows(workload)).toEqual(before);
  },
);

test("a copy and a reveal give the value that was given, whatever form it is stored in", async () => {
  const { sim, make, setEnv, deliver, received } = await openWorkloads();
  const { call } = openStack({ apps: { ...sim.connection, allowReveal: true } });
  const [source, target] = [await make.image(), await make.service()];
  await setEnv(source, AWKWARD);
  const references = Object.keys(AWKWARD).map((key) => [
    key,
    `{{apps/application/${source.uuid}#env.${key}}}`,
  ]);
  await deliver(target, Object.fromEntries(references));
  expect(received(target, AWKWARD)).toEqual(AWKWARD);
  for (const [key, value] of Object.entries(AWKWARD)) {
    expect(Object.values((await call("get", { target: source.uuid, reveal: `env.${key}` })).data)).toContain(
      value,
    );
  }
});

test("a log shows neither the stored nor the delivered form of a secret, and its name stays readable", async () => {
  const { sim, make, deliver, call } = await openWorkloads();
  const application = await make.image();
  await deliver(application, { S3_SECRET_KEY: "it's \\", DB_PASSWORD: "o'neil" });
  sim.addEnv(application, { key: "OLD_PASSWORD", value: 'ab"c #d' });
  application.sim.logs.push("S3_SECRET_KEY [it's \\] [o'neil] [o\\'neil] [ab\\\"c]");
  expect(JSON.stringify(await call("logs", { target: application.uuid }))).toContain(
    "S3_SECRET_KEY [***] [***] [***] [***]",
  );
});

describe("a $ that names another variable", () => {
  const variables = { HOST_NAME: "db", ADDRESS: `\${HOST_NAME}:5432 "$HOST_NAME" costs $$5` };

  test("is text by default, with a word on how to have it filled in", async () => {
    const { make, deliver, received } = await openWorkloads();
    const application = await make.image();
    const { data } = await deliver(application, variables);
    expect(received(application, variables)).toEqual(variables);
    expect(data.warnings).toContainEqual(expect.stringMatching(/^ADDRESS: .*is_literal: false/));
  });

  test("is filled in with is_literal: false", async () => {
    const { make, write, call, received } = await openWorkloads();
    const application = await make.image();
    await write(SET, { uuid: application.uuid, variables, is_literal: false });
    await call("deploy", { targets: [application.uuid] });
    expect(received(application, variables).ADDRESS).toBe('db:5432 "db" costs $5');
  });

  test.each([
    ["image", BCRYPT, /not set/],
    ["image", "${", /malformed/],
    ["database", "$PGDATA", /no \.env/],
  ])("is refused where it could not be filled in: %s, %s", async (kind, value, cause) => {
    const { make, write } = await openWorkloads();
    const { uuid, sim } = await make[kind]();
    const result = await write(`coolify.set_${sim.kind}_variables`, {
      uuid,
      variables: { A: value },
      is_literal: false,
    });
    expect(result).toMatchObject({ outcome: "refused", message: expect.stringMatching(cause) });
  });
});
