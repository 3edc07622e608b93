import { expect, test } from "vitest";
import { openDemoStack } from "../../../test/support/demo-stack.ts";

test("a dry run offers its call again only if that can be run", async () => {
  const { call } = await openDemoStack();
  const dryRun = (value) => call("set_env", { targets: ["api"], set: { API_KEY: value }, dry_run: true });
  const masked = await dryRun("abcd1234efgh5678");
  expect(masked.next).toBeUndefined();
  expect(masked.message).toContain("without dry_run");

  const [next] = (await dryRun("{{generate}}")).next;
  expect((await call(next.tool, next.args)).outcome).toBe("ok");
});

test("a step that had nothing to do keeps its warning", async () => {
  const { call } = await openDemoStack();
  expect((await call("set_env", { targets: ["api"], unset: ["JWT_SECRT"] })).data.warnings).toEqual([
    expect.stringContaining("JWT_SECRET"),
  ]);
});

test("the diff of a failed step is shown as intended, not as done", async () => {
  const { call, sim } = await openDemoStack();
  sim.application("admin").status = "exited:unhealthy";
  const { data } = await call("deploy", { targets: ["admin"] });
  expect(data.diff).toBeUndefined();
  expect(data.intended.rows).toEqual([["status", "exited", "running"]]);
});

test("a rotation that stops half way says how the rest get the same value", async () => {
  const { call, apply, ref, variable, sim } = await openDemoStack();
  sim.application("admin").sim.nextDeployments.push("build_fails");
  const rotate = (targets, KEY) => call("set_env", { targets, set: { KEY }, redeploy: true });
  const { outcome, data } = await rotate(["shop", "admin", "blog"], "{{generate}}");
  expect([outcome, data.ref]).toEqual(["failed", ref("admin")]);

  const [, reference] = data.warnings.at(-1).match(/the same KEY, set it to (\S+)\. /);
  const rest = await apply(await rotate(["blog"], reference));
  expect(rest.outcome).toBe("ok");
  expect(variable("blog", "KEY")).toMatch(/^[\da-f]{48}$/);
  expect(variable("blog", "KEY")).toBe(variable("shop", "KEY"));
  expect(rest.data.warnings.join()).not.toContain("skipped");
});
