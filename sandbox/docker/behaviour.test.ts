import { expect, onTestFinished, test } from "vitest";
import { startTestCoolify } from "../../test/support/coolify.ts";
import { startTestDocker } from "../../test/support/docker.ts";
import { startDockerOnCoolify } from "./coolify-host.ts";

// test/scenarios/docker-engine.test.ts covers all that the lab's real engine can show too.

const post = (sim, path) => fetch(sim.url + path, { method: "POST" });
const get = async (sim, path) => (await fetch(sim.url + path)).json();

test("a restart loop slows down to one restart a minute, and a stop ends it", async () => {
  const sim = await startTestDocker();
  const worker = sim.addContainer({
    name: "worker",
    restart: "always",
    exitCode: 2,
    errorLog: ["no config"],
  });
  expect(worker).toMatchObject({ status: "restarting", exitCode: 2, restarts: 1 });
  sim.advance(130_000);
  expect(worker.restarts).toBe(11);
  sim.advance(600_000);
  expect([worker.restarts, worker.log.length]).toEqual([21, 21]);

  await post(sim, "/containers/worker/stop");
  sim.advance(600_000);
  expect(worker).toMatchObject({ status: "exited", exitCode: 2, restarts: 21 });
});

test("a slow container is starting until its check passes", async () => {
  const sim = await startTestDocker();
  const shop = sim.addContainer({ name: "shop", healthyAfterMs: 60_000 });
  sim.advance(30_000);
  expect(shop.health).toMatchObject({ Status: "starting", FailingStreak: 0 });
  sim.advance(31_000);
  expect(shop.health.Status).toBe("healthy");
});

test("a pull that fails midway has status 200, and leaves the host's image in place", async () => {
  const sim = await startTestDocker();
  const { id } = sim.addImage("shop:1");
  sim.publish("shop:1", { pullError: "no space left on device" });
  const response = await post(sim, "/images/create?fromImage=docker.io/library/shop&tag=1");
  const last = JSON.parse((await response.text()).trim().split("\n").at(-1));
  expect([response.status, last.error]).toEqual([200, "no space left on device"]);
  expect(sim.image("shop:1").id).toBe(id);
});

test("the engine of a Coolify server follows its seeded containers", async () => {
  const coolify = await startTestCoolify();
  const sim = await startDockerOnCoolify(coolify, coolify.server("web-1"));
  onTestFinished(() => sim.close());
  const rows = await get(sim, "/containers/json");
  const [{ name, labels }] = coolify.containersOf(coolify.application("shop"));
  expect(rows.find(({ Names }) => Names[0] === `/${name}`)).toMatchObject({
    State: "running",
    Labels: labels,
  });

  const host = coolify.hostOf(coolify.server("web-1"));
  const stateOf = async () => (await get(sim, `/containers/${name}/json`)).State;
  host.crash(name);
  expect(await stateOf()).toMatchObject({ Status: "restarting", ExitCode: 1 });
  host.restart(name);
  expect(await stateOf()).toMatchObject({ Status: "running", ExitCode: 0 });
  host.kill(name);
  expect(await stateOf()).toMatchObject({ Status: "exited", ExitCode: 143 });
  host.remove(name);
  expect(await stateOf()).toBeUndefined();
});
