import { expect, test } from "vitest";
import { openHub } from "../../../../test/support/hub.ts";
import { rowsOf } from "../../../../test/support/stack.ts";

async function withOverrides(userConfig, logs = []) {
  const stack = await openHub();
  stack.hub.addApp({ name: "wiki", userConfig: { appEnv: null, dockerCompose: null, ...userConfig }, logs });
  return stack;
}

test("an env override is read as Compose reads it", async () => {
  const appEnv = [
    "A_PASSWORD=tulip#meadow-lark # rotated in May",
    "a stray line of a key",
    "q8Zr2LmX0pWv7Kd==",
    "export B_TOKEN='river otter'",
    'C_KEY="two\nlines"',
    "LOG_LEVEL=debug",
  ].join("\r\n");
  const { read, call } = await withOverrides({ appEnv }, ["with tulip#meadow-lark and river otter"]);
  expect((await read("hub.get_user_config", { appUrn: "wiki" })).data.appEnv).toBe(
    "A_PASSWORD=***\nB_TOKEN=***\nC_KEY=***\nLOG_LEVEL=debug",
  );
  expect((await call("logs", { target: "wiki" })).data.lines).toEqual(["with *** and ***"]);
});

test.each([
  "x-env: &env\n  DB_PASS: heron marsh\nservices:\n  wiki:\n    environment:\n      <<: *env\n",
  "x-env: &env\n  - DB_PASS=heron marsh\nservices:\n  wiki:\n    environment: *env\n",
  "services:\n  wiki:\n    command: [serve, --password, heron marsh]\n",
  "services:\n  wiki:\n    command: redis-server --requirepass 'heron marsh' --save 60\n",
])("the Compose override %j keeps its secret", async (dockerCompose) => {
  const { read, call } = await withOverrides({ dockerCompose }, ["with heron marsh"]);
  const shown = (await read("hub.get_user_config", { appUrn: "wiki" })).data.dockerCompose;
  expect(shown).toContain("wiki:");
  expect(shown).not.toMatch(/heron|marsh/);
  expect((await call("logs", { target: "wiki" })).data.lines).toEqual(["with ***"]);
});

test("a plan names the variables that a new env override removes or replaces", async () => {
  const { write } = await withOverrides({ appEnv: "KEPT=1\nTHEME=dark\nSMTP_HOST=mail\n" });
  const plan = await write("hub.update_user_config", { appUrn: "wiki", appEnv: "KEPT=1\nTHEME=light\n" });
  expect(plan.data.dangers.slice(1)).toEqual([
    "Removes SMTP_HOST, since appEnv is the whole file.",
    "Replaces the value of THEME.",
  ]);
});

test("a custom app's variable whose value changes has a row in the plan", async () => {
  const { hub, write } = await openHub();
  const config = (value) => ({
    schemaVersion: 2,
    services: [{ name: "own", image: "own:1", environment: [{ key: "DB", value }] }],
  });
  hub.addApp({ name: "own", store: "_user", compose: config("one") });
  const plan = await write("hub.update_custom_app", { appUrn: "own", config: config("two") });
  expect(rowsOf(plan.data.diff)).toEqual([
    { field: "services.0.environment.0.value (DB)", before: "***", after: "***" },
  ]);
});
