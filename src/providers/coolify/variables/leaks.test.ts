import { expect, test } from "vitest";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";
import { rowsOf } from "../../../../test/support/stack.ts";

test.each(["post_deployment_command", "custom_docker_run_options", "description"])(
  "a variable's value in %s is masked",
  async (field) => {
    const { call, read, sim, variable } = await openDemoStack();
    sim.application("api")[field] = `run ${variable("api", "JWT_SECRET")}`;
    expect((await call("get", { target: "api", view: "full", fields: [field] })).data[field]).toBe("run ***");
    expect((await read("coolify.get_application", { uuid: "api" }, { select: field })).data).toBe("run ***");
  },
);

test.each([[{ set: { SESSION_SECRET: "{{generate}}" } }], [{ unset: ["SESSION_SECRET"] }]])(
  "after %j the value that the container still holds stays out of its logs",
  async (edit) => {
    const { call, sim, variable } = await openDemoStack();
    const shop = sim.application("shop");
    const old = variable("shop", "SESSION_SECRET");
    sim.env(shop, "SESSION_SECRET", true).value = "another-for-previews";
    shop.sim.logs.push(`booting with ${old}`);
    await call("set_env", { targets: ["shop"], ...edit });
    expect(JSON.stringify(await call("logs", { target: "shop" }))).toContain("booting with ***");
  },
);

test("a replaced value that is a resource's id stays readable", async () => {
  const { call, sim } = await openDemoStack();
  const { uuid } = sim.database("cache");
  sim.addEnv(sim.application("blog"), { key: "CACHE", value: `${uuid}:6379` });
  await call("set_env", { targets: ["blog"], unset: ["CACHE"] });
  expect((await call("get", { target: "cache" })).data.ref).toContain(uuid);
});

test("a value that Coolify hides is listed as the mask, which cannot be written back", async () => {
  const { call, read } = await openDemoStack();
  const rows = rowsOf((await read("coolify.list_application_variables", { uuid: "api" })).data);
  const { name, value } = rows.find((row) => row.name === "PAYMENT_API_KEY");
  expect((await call("set_env", { targets: ["api"], set: { [name]: value } })).outcome).toBe("refused");
});
