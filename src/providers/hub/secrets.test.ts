import { expect, test } from "vitest";
import { appRef, openHub } from "../../../test/support/hub.ts";

const PLANTED = {
  password: "correct horse battery",
  declared: "plum-orchard-quince",
  envOverride: "Zr81-override-Kq02xLm",
  composeOverride: "Yt55-compose-Wp93nBv",
  customApp: "Hd27-custom-Mx64cQa",
  store: "Vb40-store-Ln18sDe",
};

/** An app with a secret in each place where a Hub gives one away. */
async function plant() {
  const stack = await openHub({ key: { capability: "read" } });
  const { hub } = stack;
  const app = hub.addApp({
    name: "vault",
    form_fields: [
      { type: "password", label: "Phrase", env_variable: "PHRASE" },
      { type: "random", label: "Salt", env_variable: "SALT" },
      { type: "text", label: "Theme", env_variable: "THEME" },
    ],
    mcp: { transport: "stdio", command: "vault-mcp", env: [{ key: "ENTRY", secret: true }] },
    config: { PHRASE: PLANTED.password, ENTRY: PLANTED.declared, THEME: "evening" },
    userConfig: {
      appEnv: `SMTP_PASSWORD=${PLANTED.envOverride}\n`,
      dockerCompose: `services:\n  vault:\n    environment:\n      - API_TOKEN=${PLANTED.composeOverride}\n`,
    },
    agent: {
      skill: ["PHRASE", "SALT"].map((name) => `Use \${${name}} to sign in.`).join("\n"),
      api: () => ({ body: { echo: PLANTED.password } }),
    },
  });
  const own = [
    PLANTED.password,
    PLANTED.declared,
    PLANTED.envOverride,
    PLANTED.composeOverride,
    app.env.SALT,
  ];
  app.logs = own.map((value) => `started with ${value}`);
  hub.state.appliance.logs = [...own, PLANTED.customApp].map((value) => `saw ${value}`);
  hub.addStore({ slug: "private", url: `https://git:${PLANTED.store}@git.example.com/apps.git` });
  const environment = [{ key: "DB", value: PLANTED.customApp }];
  hub.addApp({
    name: "own",
    store: "_user",
    logs: [`started with ${PLANTED.customApp}`],
    compose: { schemaVersion: 2, services: [{ name: "own", image: "own:1", environment }] },
  });
  return { ...stack, secrets: [...Object.values(PLANTED), app.env.SALT] };
}

const read = (operation, args) => ["read_operation", { operation: `hub.${operation}`, args }];

// Each on an engine of its own, which has learnt no value from an earlier read.
test.each([
  ["get", { target: "vault", view: "full" }],
  ["get", { target: "vault", view: "env" }],
  ["logs", { target: "vault" }],
  ["logs", { target: "own" }],
  read("get_app", { appUrn: "vault" }),
  read("get_app_logs", { appUrn: "vault" }),
  read("get_user_config", { appUrn: "vault" }),
  read("get_app_skill", { appUrn: "vault" }),
  read("call_app_api", { appUrn: "vault", path: "/echo" }),
  read("get_compose_diff", { appUrn: "own" }),
  read("get_hub_logs"),
  read("list_app_stores"),
])("%s %j masks what the Hub gives in clear", async (tool, args) => {
  const { call, secrets } = await plant();
  const text = JSON.stringify(await call(tool, args));
  expect(text).toMatch(/"outcome":"ok".*\*\*\*/);
  for (const secret of secrets) expect(text).not.toContain(secret);
});

test("a selection cannot test a masked value, and a harmless field stays readable", async () => {
  const { read } = await plant();
  const select = "[starts_with(app.config.PHRASE, 'correct'), app.config.THEME]";
  expect((await read("hub.get_app", { appUrn: "vault" }, { select })).data).toEqual([false, "evening"]);
});

test("the list of apps carries no forms", async () => {
  const { read, secrets } = await plant();
  const result = await read("hub.list_installed_apps");
  expect(result.total).toBe(6);
  for (const secret of secrets) expect(JSON.stringify(result)).not.toContain(secret);
});

test("a cloud provider's key reaches the Hub, and neither the result nor the journal", async () => {
  const { run, call, sent } = await openHub();
  const apiKey = "plain words as a key";
  const result = await run("hub.set_cloud_provider", { provider: "openai", apiKey, enabled: true });
  expect(result.outcome).toBe("ok");
  expect(sent("set_cloud_provider")).toMatchObject([{ apiKey }]);
  expect(JSON.stringify([result, await call("changes", { change: result.change })])).not.toContain(apiKey);
});

test("a password that is an app's name does not hide that app", async () => {
  const { hub, call, read } = await openHub();
  const form_fields = ["DB_PASSWORD", "ADMIN_PASSWORD"].map((name) => ({
    type: "password",
    label: name,
    env_variable: name,
  }));
  hub.addApp({ name: "wiki", form_fields, config: { DB_PASSWORD: "wiki", ADMIN_PASSWORD: "photos" } });
  expect((await call("find", { query: "photos" })).data.rows[0]).toContain(appRef("photos"));
  expect((await call("get", { target: "wiki" })).data.ref).toBe(appRef("wiki"));
  expect(await call("control", { targets: ["wiki"], action: "stop" })).toMatchObject({
    outcome: "ok",
    data: { ref: appRef("wiki") },
  });
  expect((await read("hub.get_app", { appUrn: "wiki" })).data.app.config.DB_PASSWORD).toBe("***");
});
