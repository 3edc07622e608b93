import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { openDemoStack } from "../../../test/support/demo-stack.ts";
import { Lock } from "../journal/lock.ts";

/** Undoes the making of FLAG, which takes two steps, and lets another change set `name` between them. */
async function undoAround(name) {
  const { call, variable } = await openDemoStack();
  const { change } = await call("set_env", { targets: ["shop"], set: { FLAG: "on" } });
  const take = Lock.acquire.bind(Lock);
  const spy = vi.spyOn(Lock, "acquire");
  spy.mockImplementationOnce(take).mockImplementationOnce(async (...args) => {
    spy.mockRestore();
    expect((await call("set_env", { targets: ["shop"], set: { [name]: "theirs" } })).outcome).toBe("ok");
    await sleep(5);
    return take(...args);
  });
  const { outcome } = await call("undo", { change });
  return [outcome, variable("shop", "FLAG"), variable("shop", name)];
}

test("an undo does not take its own first step for another change's", async () => {
  expect(await undoAround("OTHER")).toEqual(["ok", undefined, "theirs"]);
});

test("its second step still leaves what another change has written to the same variable", async () => {
  expect(await undoAround("FLAG")).toEqual(["failed", "theirs", "theirs"]);
});
