import { expect, test } from "vitest";
import { startTestHub } from "../support/hub-simulator.ts";
import { openStack } from "../support/stack.ts";
import { DOCKER_SOCKET } from "./addresses.ts";
import { SITE } from "./images/recipes.ts";
import { docker, writeConfig } from "./programs.ts";

const TARGET = "home/hub_app/wiki:ci-marketplace";
const FILE = "/data/wiki/compose.json";

/** Runs Compose as the Hub does for its app `wiki`. */
const compose = (...args) =>
  docker("compose", "--project-name", "wiki_ci-marketplace", "--file", FILE, ...args);

function composeUp(web) {
  writeConfig(FILE, {
    services: { web: { image: `${SITE}:2.0`, init: true, restart: "unless-stopped", ...web } },
  });
  return compose("up", "--detach", "--force-recreate");
}

test("a Hub app is judged by its real containers, while the Hub says running", async () => {
  const hub = await startTestHub();
  hub.addApp({ name: "wiki" });
  const { call } = openStack({
    home: { provider: "hub", url: hub.url, token: hub.token, settleMs: 700 },
    box: { provider: "docker", url: `unix://${DOCKER_SOCKET}` },
  });
  async function control(action, job) {
    const release = hub.hold("wiki");
    const { change } = await call("control", { action, targets: [TARGET], wait: 0 });
    await job();
    release();
    return call("changes", { change });
  }
  const witnessed = { outcome: "ok", data: { witness: "box" } };
  await composeUp();
  expect(await control("restart", () => compose("restart"))).toMatchObject(witnessed);

  const hungry = {
    command: ["sh", "-c", "echo loading the index; exec tail /dev/zero"],
    mem_limit: "16m",
    memswap_limit: "16m",
  };
  expect(await control("restart", () => composeUp(hungry))).toMatchObject({
    outcome: "failed",
    message: expect.stringMatching(
      /killed(, probably)? for running out of memory \(exit code 137; its limit is 16 MiB\)/,
    ),
    data: { untrusted_log: "loading the index" },
  });
  await compose("stop");
  expect(hub.app("wiki").status).toBe("running");
  expect((await call("logs", { target: TARGET, container: "web" })).data.lines).toContain(
    "loading the index",
  );

  expect(await control("start", composeUp)).toMatchObject(witnessed);
  expect(await control("stop", () => compose("down"))).toMatchObject(witnessed);
});
