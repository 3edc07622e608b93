import { expect, test } from "vitest";
import { databaseUrl } from "../../../sandbox/coolify/index.ts";
import { startTestCoolify } from "../../../test/support/coolify.ts";
import { openStack } from "../../../test/support/stack.ts";
import { callerWithKey, LOCAL_PERSON } from "../runtime/caller.ts";

async function openDatabase() {
  const apps = await startTestCoolify({ seedData: "empty" });
  const env = { DATABASE_URL: databaseUrl(apps.addDatabase({ name: "main-db" })) };
  const stack = openStack({ apps: { provider: "coolify", url: apps.url, token: apps.token } });
  const args = { operation: "coolify.delete_database", args: { uuid: "main-db" } };
  return {
    ...stack,
    apps,
    addUser: (name) => apps.addApplication({ name, env }),
    planDeletion: (request) => stack.call("write_operation", args, request),
    approve: ({ change, confirm }) => stack.call("apply", { change, confirm }, { caller: LOCAL_PERSON }),
  };
}

test.each([["apply"], ["approve"]])("%s refuses a plan whose target has gained a dependent", async (way) => {
  const stack = await openDatabase();
  const plan = await stack.planDeletion();
  stack.addUser("shop");

  expect(await stack[way](plan)).toMatchObject({ reason: "stale", message: expect.stringContaining("shop") });
  expect(stack.apps.state.databases).toHaveLength(1);
  expect((await stack[way](await stack.planDeletion())).outcome).toBe("ok");
});

test("a plan runs although a dependent has gone", async () => {
  const { apps, addUser, planDeletion, apply } = await openDatabase();
  for (const name of ["shop", "api"]) addUser(name);
  const plan = await planDeletion();
  apps.state.applications.pop();
  expect((await apply(plan)).outcome).toBe("ok");
});

test("a person can approve the plan of a key that sees fewer dependents", async () => {
  const { addUser, planDeletion, approve } = await openDatabase();
  addUser("shop");
  const caller = callerWithKey({ id: 1, name: "ci", capability: "write", allow: ["coolify.*_database*"] });
  expect((await approve(await planDeletion({ caller }))).outcome).toBe("ok");
});
