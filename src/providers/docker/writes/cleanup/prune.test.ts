import { expect, test } from "vitest";
import { startTestDocker } from "../../../../../test/support/docker.ts";
import { openStack, rowsOf } from "../../../../../test/support/stack.ts";

async function open() {
  const sim = await startTestDocker();
  const stack = openStack({ box: sim.connection }, { env: { STACKHAND_PROBES: "off" } });
  return {
    sim,
    stack,
    plan: (...categories) => stack.write("docker.prune_unused", categories.length > 0 ? { categories } : {}),
  };
}

const listed = ({ data }) => rowsOf(data.diff).map(({ field, before }) => `${field}: ${before}`);

test("the plan lists each item and the space, and volumes only if their category is named", async () => {
  const { sim, plan } = await open();
  const dangling = sim.addImage("tool:1", { size: 2e9 });
  sim.addImage("tool:1");
  sim.addVolume("loose", { size: 5e6 });
  sim.addVolume("coolify-data", { labels: { "coolify.managed": "true" } });
  sim.addContainer({ name: "old", state: "exited", volumes: ["records:/data"] });
  sim.addContainer({ name: "app", state: "exited", labels: { "ci-hub.appurn": "notes:store" } });

  const byDefault = await plan();
  expect(listed(byDefault)).toEqual(["container old: 0 B", `image ${dangling.id.slice(7, 19)}: 2 GB`]);
  expect(byDefault.data.dangers[0]).toBe("Deletes 1 container, 1 image, freeing at least 2 GB.");
  expect(byDefault.data.warnings).toEqual([expect.stringContaining("platform_containers")]);
  expect(listed(await plan("containers", "volumes"))).toEqual(["container old: 0 B", "volume loose: 5 MB"]);
});

test("an item that the engine refuses stays, and the others go", async () => {
  const { sim, stack, plan } = await open();
  for (const name of ["one", "two"]) sim.addVolume(name);
  sim.inject({ path: "/volumes/one", kind: "reply", status: 409, body: { message: "volume is in use" } });
  expect(await stack.apply(await plan("volumes"))).toMatchObject({
    outcome: "failed",
    message: expect.stringMatching(/1 of the 2 .* volume one is still there.*in use/),
  });
  expect(sim.state.volumes.map(({ name }) => name)).toEqual(["one"]);
});

test("the plan for very many items still shows every one that goes", async () => {
  const { sim, stack, plan } = await open();
  for (let index = 0; index < 130; index++)
    sim.addVolume(index.toString(16).padStart(64, "0"), { size: 1000 });
  const planned = await plan("anonymous_volumes");
  expect(planned.data.warnings).toEqual([expect.stringContaining("Prune again")]);
  expect(await stack.apply(planned)).toMatchObject({ outcome: "ok" });
  expect(130 - sim.state.volumes.length).toBe(listed(planned).length);
});
