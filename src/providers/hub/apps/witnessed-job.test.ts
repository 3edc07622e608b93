import { expect, onTestFinished, test } from "vitest";
import { SITE, startTestDocker } from "../../../../test/support/docker.ts";
import { startTestHub } from "../../../../test/support/hub-simulator.ts";
import { forwardedPorts } from "../../../../test/support/loopback-guard.mjs";
import { openStack } from "../../../../test/support/stack.ts";

const WITNESSED = { outcome: "ok", verification: "confirmed", data: { witness: "box" } };
const SECRET = "hunter2-correct-horse";
const WIKI = { targets: ["home/hub_app/wiki:ci-marketplace"] };

/** A Hub with the running app `wiki`. The test plays the Hub's part on the engine. */
async function openWiki({ hubHost = "127.0.0.1" } = {}) {
  const [hub, docker] = await Promise.all([startTestHub(), startTestDocker()]);
  const form_fields = [
    { type: "password", label: "Key", env_variable: "WIKI_ENTRY" },
    { type: "text", label: "Title", env_variable: "TITLE" },
  ];
  hub.addApp({
    name: "wiki",
    version: "1.0",
    latestVersion: "2.0",
    form_fields,
    config: { WIKI_ENTRY: SECRET },
  });
  const { port } = new URL(hub.url);
  forwardedPorts.set(`${hubHost}:${port}`, port);
  onTestFinished(() => void forwardedPorts.delete(`${hubHost}:${port}`));
  const home = { provider: "hub", url: `http://${hubHost}:${port}`, token: hub.token, settleMs: 50 };
  const { call, apply } = openStack({ home, box: docker.connection });
  function compose(services) {
    docker.state.containers.length = 0;
    for (const [service, init] of Object.entries(services)) {
      const project = "wiki_ci-marketplace";
      docker.addContainer({
        name: `${project}-${service}-1`,
        image: `${SITE}:2.0`,
        compose: { project, service },
        ...init,
      });
    }
  }
  /** Makes a call, and replaces the containers while the Hub's job runs. */
  async function callComposing(tool, args, services) {
    const release = hub.hold("wiki");
    const { change } = await call(tool, { ...WIKI, ...args, wait: 0 });
    compose(services);
    release();
    return call("changes", { change });
  }
  compose({ web: {}, db: { log: [`db uses ${SECRET}`] } });
  return { hub, docker, call, apply, compose, callComposing };
}

test("a restart is ok once there are new containers, and a finished job among them is no fault", async () => {
  const { callComposing } = await openWiki();
  expect(
    await callComposing("control", { action: "restart" }, { web: {}, migrate: { exitCode: 0 } }),
  ).toMatchObject({
    ...WITNESSED,
    message: expect.stringContaining('the container wiki_ci-marketplace-web-1 on "box" runs'),
  });
});

test("a restart that leaves the old containers is not ok", async () => {
  const { call } = await openWiki();
  expect(await call("control", { ...WIKI, action: "restart" })).toMatchObject({
    outcome: "unverified",
    message: expect.stringContaining("has not been restarted"),
  });
});

test("a crash is not forgotten if Docker then stops answering", async () => {
  const { callComposing, docker } = await openWiki();
  // The engine answers the lists before the write and at the first check.
  docker.inject({ route: "/containers/json", skip: 2, times: Infinity, kind: "reply", status: 500 });
  expect(await callComposing("control", { action: "restart" }, { web: { exitCode: 2 } })).toMatchObject({
    outcome: "unverified",
    message: expect.stringContaining("earlier one of them exited with code 2"),
  });
});

test("a variable that makes the app crash is failed, though the Hub says running", async () => {
  const { callComposing, hub } = await openWiki();
  const web = { exitCode: 2, restart: "unless-stopped", errorLog: [`Error: bad title, key ${SECRET}`] };
  expect(await callComposing("set_env", { set: { TITLE: "x" } }, { web, db: {} })).toMatchObject({
    outcome: "failed",
    message: expect.stringMatching(/Saved TITLE.*keeps exiting with code 2/),
    data: { untrusted_log: "Error: bad title, key ***" },
  });
  expect(hub.app("wiki").status).toBe("running");
});

test("an update to a release that crashes is failed, and points to that container's log", async () => {
  const { call, apply, compose, hub } = await openWiki();
  const plan = await call("write_operation", { operation: "hub.update_app", args: { appUrn: "wiki" } });
  const release = hub.hold("wiki");
  const { change } = await apply(plan, { wait: 0 });
  compose({ web: { exitCode: 1 } });
  release();
  expect(await call("changes", { change })).toMatchObject({
    outcome: "failed",
    next: [{ tool: "logs", args: { target: WIKI.targets[0], container: "web" } }],
  });
});

test("a start is sent if a container has exited, and not if all run", async () => {
  const { call, callComposing, compose, hub } = await openWiki();
  const starts = () => hub.calls.filter(({ name }) => name === "hub_start_app").length;
  expect([await call("control", { ...WIKI, action: "start" }), starts()]).toMatchObject([WITNESSED, 0]);
  compose({ web: { exitCode: 1 }, db: {} });
  expect([await callComposing("control", { action: "start" }, { web: {}, db: {} }), starts()]).toMatchObject([
    WITNESSED,
    1,
  ]);
});

test("a stop is ok only once the containers have stopped", async () => {
  const { call, callComposing } = await openWiki();
  expect(await call("control", { ...WIKI, action: "stop" })).toMatchObject({
    outcome: "unverified",
    message: expect.stringContaining('still shows 2 containers on "box" running'),
  });
  expect(await callComposing("control", { action: "stop" }, {})).toMatchObject(WITNESSED);
});

test("logs picks a container, and masks the form's secrets", async () => {
  const { call } = await openWiki();
  const logOf = (container) => call("logs", { target: WIKI.targets[0], container });
  expect((await logOf("db")).data.lines).toEqual(["db uses ***"]);
  expect(await logOf("cache")).toMatchObject({
    reason: "not_found",
    message: expect.stringContaining("db, web"),
  });
});

test("the same app on another machine is no witness, and its log is not shown", async () => {
  const { call, compose } = await openWiki({ hubHost: "127.0.0.9" });
  compose({ web: { exitCode: 1 }, db: {} });
  for (const action of ["start", "restart", "stop"]) {
    const result = await call("control", { ...WIKI, action });
    expect([result.outcome, result.data?.witness]).toEqual(["ok", undefined]);
  }
  expect(await call("logs", { target: WIKI.targets[0], container: "web" })).toMatchObject({
    reason: "unsupported",
    message: expect.stringContaining("A Docker connection to 127.0.0.9 would"),
  });
});
