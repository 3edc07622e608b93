import { expect, test } from "vitest";
import { databaseUrl } from "../../../sandbox/coolify/index.ts";
import { openDemoStack } from "../../../test/support/demo-stack.ts";

test("{{generate}} gives one value for each name, shared by the targets", async () => {
  const { call, variable } = await openDemoStack();
  const result = await call("set_env", {
    targets: ["shop", "blog"],
    set: { A_KEY: "{{generate}}", B_KEY: "{{generate}}" },
  });
  expect(variable("shop", "A_KEY")).toMatch(/^[0-9a-f]{48}$/);
  expect(variable("blog", "A_KEY")).toBe(variable("shop", "A_KEY"));
  expect(variable("shop", "B_KEY")).not.toBe(variable("shop", "A_KEY"));
  expect(JSON.stringify(result)).not.toContain(variable("shop", "A_KEY"));
});

test("copying a secret to a resource that lacks it is planned; to one that holds it, ordinary", async () => {
  const { call, apply, sim, variable } = await openDemoStack();
  const database = sim.database("shop-db");
  const set = { DB: `{{apps/database/${database.uuid}#internal_db_url}}`, SALT: "{{generate}}" };

  const plan = await call("set_env", { targets: ["blog"], set });
  expect(plan).toMatchObject({
    outcome: "planned",
    data: { dangers: [expect.stringContaining("internal_db_url")] },
  });
  expect((await apply(plan)).outcome).toBe("ok");
  expect(variable("blog", "DB")).toBe(databaseUrl(database));

  expect((await call("set_env", { targets: ["api"], set })).outcome).toBe("ok");
});

test("a plan goes stale when the secret that it copies has changed", async () => {
  const { call, apply, sim, ref } = await openDemoStack();
  const plan = await call("set_env", { targets: ["blog"], set: { JWT: `{{${ref("api")}#env.JWT_SECRET}}` } });
  sim.env(sim.application("api"), "JWT_SECRET").value = "rotated-meanwhile";
  expect(await apply(plan)).toMatchObject({ outcome: "refused", reason: "stale" });
});

test.each([
  ["the mask", () => ({ KEY: "***" }), "invalid_arguments"],
  ["the mask inside a URL", () => ({ DB: "postgres://app:***@db/app" }), "invalid_arguments"],
  [
    "a reference inside other text",
    () => ({ DB: "postgres://app:{{generate}}@db/app" }),
    "invalid_arguments",
  ],
  [
    "a copy into a variable that is shown",
    (api) => ({ PORT: `{{${api}#env.JWT_SECRET}}` }),
    "invalid_arguments",
  ],
  [
    "a copy into a variable that plainEnv shows",
    (api) => ({ REGION: `{{${api}#env.JWT_SECRET}}` }),
    "invalid_arguments",
  ],
  ["a variable that does not exist", (api) => ({ KEY: `{{${api}#env.JWT_SECRT}}` }), "not_found"],
  [
    "a variable that upstream hides",
    (api) => ({ KEY: `{{${api}#env.PAYMENT_API_KEY}}` }),
    "permission_denied",
  ],
  ["an unknown connection", () => ({ KEY: "{{other/application/x#env.KEY}}" }), "not_configured"],
])("%s is refused", async (_, set, reason) => {
  const { call, ref, writes } = await openDemoStack({ plainEnv: ["REGION"] });
  expect(await call("set_env", { targets: ["blog"], set: set(ref("api")) })).toMatchObject({
    outcome: "refused",
    reason,
  });
  expect(writes()).toEqual([]);
});

test.each([
  ["{{shop-db#internal_db_url}}", "<id>#<field>"],
  ["{{apps/database/x1.internal_db_url}}", "<id>#<field>"],
  ["{{apps/database/x1}}", "<id>#<field>"],
  ["{{apps/shop-db}}", "<id>#<field>"],
  ["{apps/database/x1#internal_db_url}", "<id>#<field>"],
  ["{{generate:32}}", "{{generate}}"],
  ["{{GENERATE}}", "{{generate}}"],
  ["{{generate}", "{{generate}}"],
  ["redis://:{{ generate(16) }}@cache", "{{generate}}"],
])("the near miss %s is refused with the right form", async (value, form) => {
  const { call } = await openDemoStack();
  expect(await call("set_env", { targets: ["blog"], set: { DB_PASSWORD: value } })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining(form),
  });
});

test.each([
  "Hello {{ user.name }}",
  "{{#if a}}{{generated_at}}{{/if}}",
  "{{ a / b }}",
  "{{.Name}}",
  '{"a":"#b"}',
])("%s is no reference, and is written as it is", async (value) => {
  const { call, variable } = await openDemoStack();
  await call("set_env", { targets: ["blog"], set: { TEMPLATE: value } });
  expect(variable("blog", "TEMPLATE")).toBe(value);
});

test("reveal shows one value, and only where the connection allows it", async () => {
  const args = { target: "api", reveal: "JWT_SECRET" };
  expect(await (await openDemoStack()).call("get", args)).toMatchObject({
    outcome: "refused",
    reason: "capability",
  });

  const { call, sim, variable } = await openDemoStack({ allowReveal: true });
  expect((await call("get", args)).data.value).toBe(variable("api", "JWT_SECRET"));
  const url = await call("get", { target: "shop-db", reveal: "internal_db_url" });
  expect(url.data.value).toBe(databaseUrl(sim.database("shop-db")));
  expect(await call("get", { target: "api", reveal: "destination" })).toMatchObject({ reason: "not_found" });
});
