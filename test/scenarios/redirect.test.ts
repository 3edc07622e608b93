import { expect, test } from "vitest";
import { expectSameEndAfterEachKill, withForwardedPorts } from "../support/kill.ts";
import { inLab, POLL } from "../support/scenario.ts";
import { openScenario, SITE_URL } from "../support/site.ts";
import { openStack } from "../support/stack.ts";

const OLD = "http://old.lab.test";

async function open(fields) {
  const scenario = await openScenario();
  const { sim, call, apply, write } = scenario;
  await scenario.createFromImage("2.0", fields);
  async function deploy(name) {
    await call("deploy", { targets: [name] });
    await expect.poll(() => sim.application(name).status, POLL).toMatch(/^running/);
  }
  await deploy("shop");
  const answer = async (url) => {
    const { status, headers } = await sim.visit(url);
    return [status, headers.location];
  };
  return {
    ...scenario,
    answer,
    deploy,
    plan: (args) => write("stack.redirect", { from: OLD, to: SITE_URL, ...args }),
    gives: (url, ...expected) => expect.poll(() => answer(url), POLL).toEqual([expected[0], expected[1]]),
    async finish(first) {
      const result = first.outcome === "planned" ? await apply(first) : first;
      expect(result.outcome, result.message).toBe("ok");
      return result;
    },
  };
}

test("an application's labels redirect one name, outlast other edits, and are undone", async () => {
  const { plan, finish, gives, call, update, deploy } = await open();
  const result = await finish(await plan({ permanent: true }));
  await gives(`${OLD}/a/b?c=1`, 301, `${SITE_URL}/a/b?c=1`);
  await gives(SITE_URL, 200);
  expect((await plan({ from: SITE_URL, to: OLD })).message).toContain("redirect loop");

  const login = { http_basic_auth_username: "ops", http_basic_auth_password: "correct-horse" };
  const edit = await update({
    add_domains: ["http://new.lab.test"],
    is_http_basic_auth_enabled: true,
    ...login,
  });
  await deploy("shop");
  await gives("http://new.lab.test", 401);
  await gives(`${OLD}/`, 301, `${SITE_URL}/`);

  await finish(await call("undo", { change: edit.change }));
  await finish(await call("undo", { change: result.change }));
  await gives(OLD, 404);
  await gives(SITE_URL, 200);
});

test.skipIf(inLab)("a name that it served is planned, and expose takes it back", async () => {
  const { plan, finish, gives, call } = await open({ domains: `${OLD},${SITE_URL}` });
  const planned = await plan({ to: "https://example.org/closed" });
  expect(planned.outcome).toBe("planned");
  await finish(planned);
  await gives(`${OLD}/a`, 302, "https://example.org/closed");

  const exposing = await call("expose", { domain: "old.lab.test", to: "shop" });
  expect(exposing.data.dangers.join(" ")).toContain("would no longer do so");
  await call("apply", { change: exposing.change, confirm: exposing.confirm });
  await gives(OLD, 200);
});

test.skipIf(inLab)("a name moves from another application to the destination's", async () => {
  const { plan, finish, gives, call, createFromImage, deploy, sim } = await open();
  await createFromImage("1.9", { name: "legacy", domains: OLD });
  await deploy("legacy");
  const result = await finish(await plan());
  expect(sim.application("legacy").fqdn).toBeNull();
  await gives(`${OLD}/a`, 302, `${SITE_URL}/a`);
  await finish(await call("undo", { change: result.change }));
  await gives(OLD, 200);
});

test.skipIf(inLab)("killed at each step, ends as if undisturbed", async () => {
  const kills = await expectSameEndAfterEachKill(async () => {
    const { sim, answer } = await open();
    const stack = openStack({ apps: { ...sim.connection, destructive: ["coolify.restart_application"] } });
    const plan = await stack.write("stack.redirect", { from: OLD, to: SITE_URL });
    return { stack: withForwardedPorts(stack), plan, stateOf: () => answer(`${OLD}/a`) };
  });
  expect(kills).toBe(3);
});

test.skipIf(inLab)("killed at each step of a second redirect, keeps the first one's labels", async () => {
  const older = "http://older.lab.test";
  const kills = await expectSameEndAfterEachKill(async () => {
    const { sim, answer, finish, plan: planFirst } = await open();
    await finish(await planFirst({ from: older }));
    const stack = openStack({ apps: { ...sim.connection, destructive: ["coolify.restart_application"] } });
    const plan = await stack.write("stack.redirect", { from: OLD, to: SITE_URL });
    return { stack: withForwardedPorts(stack), plan, stateOf: () => Promise.all([older, OLD].map(answer)) };
  });
  expect(kills).toBeGreaterThanOrEqual(3);
});
