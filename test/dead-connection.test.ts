import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { startTestCoolify } from "./support/coolify.ts";
import { eventually } from "./support/eventually.ts";
import { hetznerConnection, startTestHetzner } from "./support/hetzner.ts";
import { startTestHub } from "./support/hub-simulator.ts";
import { freePort } from "./support/ports.ts";
import { openStack } from "./support/stack.ts";

const HANG = { kind: "hang", times: Number.POSITIVE_INFINITY };
/** Longer than a test may take, so a call that waits for the dead connection fails the test. */
const NEVER = 600_000;

async function open({ hub: hubSettings, coolify: coolifySettings } = {}) {
  const [coolify, hub, hetzner] = await Promise.all([startTestCoolify(), startTestHub(), startTestHetzner()]);
  hub.addApp({ name: "notes" });
  const connections = {
    apps: { provider: "coolify", url: coolify.url, token: coolify.token, ...coolifySettings },
    home: { provider: "hub", url: hub.url, token: hub.token, timeoutMs: NEVER, ...hubSettings },
    prod: { ...hetznerConnection(hetzner), timeoutMs: NEVER },
  };
  const shop = `apps/application/${coolify.application("shop").uuid}`;
  return { ...openStack(connections, { env: { STACKHAND_PROBES: "off" } }), coolify, hub, hetzner, shop };
}

const sourcesIn = ({ unchecked = [] }) => unchecked.map(({ source }) => source);

test("a Hub that hangs holds up no call that can do without it, and is the one that is named", async () => {
  const { call, hub, coolify, shop } = await open({ coolify: { timeoutMs: 2500 } });
  hub.inject(HANG);
  // The first call waits for the Hub longer than Coolify's own timeout, which must not count against Coolify.
  const exposed = await call("expose", { domain: "new.example.com", to: shop, dry_run: true });
  expect(exposed.reason).toBeUndefined();

  const calls = [
    ["logs", { target: "shop" }],
    ["get", { target: "shop" }],
    ["find", { query: "shop" }],
    ["search_operations", { query: "restart" }],
    ["report", { topic: "overview" }],
  ];
  for (const [tool, args] of calls) {
    const result = await call(tool, args);
    expect([tool, result.outcome, sourcesIn(result)]).toEqual([tool, "ok", ["home"]]);
  }
  expect(hub.requests).toHaveLength(1);

  for (const refusal of [
    await call("control", { targets: ["shop"], action: "restart" }),
    await call("expose", { domain: "new.example.com", to: "shop" }),
  ]) {
    expect(refusal).toMatchObject({ outcome: "refused", reason: "timeout" });
    expect(refusal.message).toContain('"home" did not answer');
    expect(refusal.message).toContain(shop);
  }
  expect(coolify.requests.filter(({ mutating }) => mutating)).toEqual([]);
  expect((await call("control", { targets: [shop], action: "restart" })).outcome).toBe("ok");
});

test("a dead connection with no kind that suits the job is not asked", async () => {
  const { call, hetzner } = await open();
  hetzner.cloud.inject(HANG);
  expect((await call("deploy", { targets: ["shop"] })).outcome).toBe("ok");
  expect(hetzner.cloud.requests).toEqual([]);
});

test("a connection that recovers counts again", async () => {
  const { call, hub } = await open({ hub: { timeoutMs: 1000 } });
  hub.inject({ kind: "hang" });
  expect(sourcesIn(await call("find"))).toEqual(["home"]);
  await eventually(async () => expect(sourcesIn(await call("find"))).toEqual([]));
  expect((await call("control", { targets: ["shop"], action: "restart" })).outcome).toBe("ok");
});

test("a connection that refused counts again at the first call after its return", async () => {
  const [coolify, port] = [await startTestCoolify(), await freePort()];
  const { call } = openStack({
    apps: { provider: "coolify", url: coolify.url, token: coolify.token },
    later: { provider: "coolify", url: `http://127.0.0.1:${port}`, token: coolify.token },
  });
  for (let turn = 0; turn < 2; turn++) {
    const { unchecked } = await call("logs", { target: "shop" });
    expect(unchecked).toMatchObject([{ source: "later", reason: "network_error" }]);
  }
  const empty = await startTestCoolify({ seedData: "empty" });
  const relay = createServer((socket) => {
    pipeline(socket, connect(Number(new URL(empty.url).port), "127.0.0.1"), socket, () => {});
  });
  onTestFinished(() => void relay.close());
  await once(relay.listen(port, "127.0.0.1"), "listening");
  expect(sourcesIn(await call("logs", { target: "shop" }))).toEqual([]);
});

test("a slow connection is waited for when nothing else has the name", async () => {
  const { call, hub } = await open();
  hub.inject({ kind: "delay", ms: 3300 });
  expect((await call("logs", { target: "notes" })).outcome).toBe("ok");
});
