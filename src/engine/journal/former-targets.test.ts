import { expect, test } from "vitest";
import { openDemoStack } from "../../../test/support/demo-stack.ts";

test("changes finds a deleted resource by its name or domain, and does not guess among several", async () => {
  const { call, write, apply, sim } = await openDemoStack();
  const remove = async () => apply(await write("coolify.delete_application", { uuid: "blog" }));
  await call("set_env", { targets: ["blog"], set: { A: "1" } });
  await remove();
  for (const target of ["blog", "blog.example.com"])
    expect((await call("changes", { target })).total).toBe(2);
  expect((await call("changes", { target: "blo" })).reason).toBe("not_found");

  sim.addApplication({ name: "blog" });
  await remove();
  expect((await call("changes", { target: "blog" })).reason).toBe("ambiguous");
});
