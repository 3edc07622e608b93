import { describe, expect, test, vi } from "vitest";
import { startTestCoolify } from "../support/coolify.ts";
import { eventually } from "../support/eventually.ts";
import {
  bearer,
  CLIENTS,
  demoEnvironment,
  filesIn,
  INITIALIZE,
  openDemoGateway,
  openGateway,
  send,
  spawnGateway,
} from "../support/gateway.ts";
import { hetznerConnection, startTestHetzner } from "../support/hetzner.ts";
import { configure, openStackIn, rowsOf } from "../support/stack.ts";

const path = "/mcp/apps";
const OWN_TOKEN = { tokenFrom: "request" };
const SET_LEVEL = { targets: ["shop"], set: { LOG_LEVEL: "debug" } };
const DELETE_BLOG = { operation: "coolify.delete_application", args: { uuid: "blog" } };
const resultOf = ({ json }) => JSON.parse(json.result.content[0].text);

describe.each(CLIENTS)("with the $sdk client on $revision", (kind) => {
  test("two agents, interleaved, never see each other's data or changes", async () => {
    const sim = await startTestHetzner();
    const { connect } = await openGateway(
      configure({ cloud: { ...hetznerConnection(sim), token: undefined, ...OWN_TOKEN } }),
    );
    const agents = await Promise.all(
      ["red", "blue"].map(async (team) => {
        const project = sim.addProject();
        project.addServer({ name: `${team}-web` });
        return { team, seen: [], ...(await connect(project.token, { ...kind, path: "/mcp/cloud" })) };
      }),
    );
    // Some replies overtake others.
    sim.cloud.inject({ kind: "delay", ms: 100, skip: 1, times: 3 });
    const work = async ({ team, call, seen }, round) => {
      const found = await call("find", { kind: "server" });
      expect(rowsOf(found.data).map(({ name }) => name)).toEqual([`${team}-web`]);
      const written = await call("write_operation", {
        operation: "hetzner.create_placement_group",
        args: { name: `${team}-group-${round}`, type: "spread" },
        request_id: `round-${round}`,
      });
      expect(written.outcome).toBe("ok");
      seen.push(written, await call("changes"), await call("get", { target: "web" }));
    };
    await Promise.all([0, 1, 2, 3, 4].flatMap((round) => agents.map((agent) => work(agent, round))));

    for (const [one, other] of [agents, agents.toReversed()]) {
      expect(JSON.stringify(one.seen)).not.toContain(`${other.team}-`);
      expect((await one.call("changes")).total).toBe(5);
      const [{ change }] = other.seen;
      for (const [tool, args] of [
        ["get", { target: `${other.team}-web` }],
        ["changes", { target: `${other.team}-group-0` }],
        ["changes", { change }],
        ["undo", { change }],
        ["apply", { change, confirm: "yes" }],
      ])
        expect((await one.call(tool, args)).reason, tool).toBe("not_found");
    }
  });

  test("a plan is applied after a person's yes, and progress arrives", async () => {
    const { connect, sim } = await openDemoGateway({ ...OWN_TOKEN, approval: "human" });
    const elicit = () => ({ action: "accept", content: { approve: true } });
    const { call, apply } = await connect(sim.token, { ...kind, path, elicit });
    const onprogress = vi.fn();
    expect((await apply(await call("write_operation", DELETE_BLOG), { onprogress })).outcome).toBe("ok");
    expect(onprogress).toHaveBeenCalled();
  });

  test("tools are listed without a credential, and a call says what it lacks", async () => {
    const { connect, sim } = await openDemoGateway(OWN_TOKEN);
    const { call, toolNames } = await connect(undefined, { ...kind, path });
    expect(await toolNames()).toContain("deploy");
    expect(await call("find")).toMatchObject({
      reason: "credential_missing",
      message: expect.stringContaining("Authorization: Bearer"),
    });
    expect(sim.requests).toEqual([]);
  });
});

test("the token is neither stored nor logged, even when upstream or the caller repeats it", async () => {
  const { sim, env } = await demoEnvironment(OWN_TOKEN, { env: { STACKHAND_LOG_LEVEL: "debug" } });
  // Of a shape that no pattern of the redactor knows.
  const token = "quiet-Zq81xKp42mWdTr55";
  sim.state.tokens[0].value = token;
  const { connect, child, exited, lines } = await spawnGateway(env);
  const { call, apply } = await connect(token, { path });
  const results = [await call("set_env", SET_LEVEL), await apply(await call("write_operation", DELETE_BLOG))];
  expect(results.map(({ outcome }) => outcome)).toEqual(["ok", "ok"]);
  sim.inject({ kind: "reply", mutating: true, status: 422, body: { message: `Not for ${token}` } });
  results.push(
    await call("deploy", { targets: ["shop"] }),
    await call("get", { target: token }),
    await call(token),
  );
  child.kill("SIGTERM");
  await exited;

  const kept = lines.join() + filesIn(env.STACKHAND_DATA_DIR) + JSON.stringify(results);
  expect(kept).toContain("Not for ***");
  expect(kept).not.toContain(token);
  const { journal } = await openStackIn(env).engine.store();
  const steps = (await journal.list({}, 10)).flatMap((change) => change.steps);
  expect(steps).toHaveLength(3);
  expect(JSON.stringify(steps.map(({ sealed }) => journal.sealer.open(sealed)))).not.toContain(token);
});

test("nothing is cached: each call asks upstream, and leaves neither the token nor a secret behind", async () => {
  const { connect, sim, engine, gateway } = await openDemoGateway(OWN_TOKEN);
  const { call } = await connect(sim.token, { path });
  const secret = "Zq81xKp42mWdTr55";
  for (const value of [secret, "Hv37bNc90sLqYe12"])
    expect((await call("set_env", { targets: ["shop"], set: { API_KEY: value } })).outcome).toBe("ok");
  expect((await call("find")).outcome).toBe("ok");
  sim.state.tokens[0].expired = true;
  expect((await call("find")).reason).toBe("credential_rejected");

  // A mask in another caller's result would tell that caller what was written.
  const remains = `${secret} ${sim.token.split("|")[1]}`;
  expect(engine.redactor.text(remains)).toBe(remains);
  await eventually(() => expect(gateway.tokenEngines.size).toBe(0));
});

test("keys and tokens each keep to their own endpoint, and a key never goes upstream", async () => {
  const [own, shared] = [await startTestCoolify(), await startTestCoolify({ seedData: "empty" })];
  const { agent, rpc, connect, makeKey } = await openGateway(
    configure({
      apps: { provider: "coolify", url: own.url, ...OWN_TOKEN },
      shared: { provider: "coolify", url: shared.url, token: shared.token },
    }),
  );
  const { key, call } = await agent();
  const find = (as, at, headers) => rpc(as, "tools/call", { name: "find" }, { path: at, headers });

  expect((await call("find")).outcome).toBe("ok");
  expect((await call("find", { connection: "apps" })).reason).toBe("not_configured");
  expect(await find(key, path)).toMatchObject({
    status: 401,
    text: expect.stringContaining("never sent to a provider"),
  });
  expect((await find(undefined, path, { authorization: `token ${key}` })).status).toBe(401);
  expect((await find(key, "/mcp/shared")).status).toBe(404);
  expect((await find(own.token, "/mcp")).status).toBe(401);
  await expect(makeKey({ connections: ["apps"] })).rejects.toThrow("Available: shared.");
  expect(own.requests).toEqual([]);
  expect(JSON.stringify(shared.requests)).not.toContain("shk_");

  const guest = await connect(own.token, { path });
  expect((await guest.call("find", { connection: "shared" })).reason).toBe("not_configured");
  const { change } = await guest.call("set_env", SET_LEVEL);
  expect((await call("changes", { change })).reason).toBe("not_found");
  expect((await call("changes")).total).toBe(0);
});

test.each(["write", "full"])(
  "at %s no plan points to stackhand approve, which has no token",
  async (capability) => {
    const { connect, sim } = await openDemoGateway({ ...OWN_TOKEN, approval: "human" }, { capability });
    const { call, apply, client } = await connect(sim.token, { path });
    const plan = await call("write_operation", DELETE_BLOG);
    expect(plan.message).toContain(capability === "full" ? "call apply" : "STACKHAND_CAPABILITY");
    expect(JSON.stringify([client.getInstructions(), plan, await apply(plan)])).not.toContain(
      "stackhand approve",
    );
  },
);

test("a session begun without a token serves each token apart", async () => {
  const { rpc, sim, url, writes } = await openDemoGateway(OWN_TOKEN);
  const begun = await rpc(undefined, "initialize", INITIALIZE, { path });
  const headers = { "mcp-session-id": begun.headers["mcp-session-id"] };
  sim.state.holdDeployments = "in_progress";
  const deploying = rpc(
    sim.token,
    "tools/call",
    { name: "deploy", arguments: { targets: ["shop"] } },
    { path, headers },
  );
  await eventually(() => expect(writes()).toHaveLength(1));

  const stranger = sim.createToken(["root"], { teamId: 7 });
  const body = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
  await send(url + path, { body, headers: { ...headers, ...bearer(stranger) } });
  const find = { name: "find", arguments: { kind: "application" } };
  expect(resultOf(await rpc(stranger, "tools/call", find, { path, headers })).total).toBe(0);
  sim.state.holdDeployments = false;
  expect(resultOf(await deploying).outcome).toBe("ok");
});

test("an interrupted change stays indeterminate until its caller returns", async () => {
  const sim = await startTestCoolify();
  const apps = { provider: "coolify", url: sim.url };
  const env = configure({
    apps: { ...apps, ...OWN_TOKEN },
    shared: { ...apps, token: sim.createToken(["root"]) },
  });
  const first = await spawnGateway(env);
  const { hit } = sim.inject({ kind: "hang", mutating: true, apply: true });
  const lost = first.rpc(sim.token, "tools/call", { name: "set_env", arguments: SET_LEVEL }, { path });
  await hit;
  first.child.kill("SIGKILL");
  await expect(lost).rejects.toThrow();
  await first.exited;

  const { connect } = await openGateway(env);
  const requests = sim.requests.length;
  const { journal } = await openStackIn(env).engine.store();
  expect((await (await connect(sim.createToken(["root"]), { path })).call("changes")).total).toBe(0);
  const [{ id }] = await journal.list({}, 1);
  expect((await openStackIn(env).call("changes", { change: id })).outcome).toBe("indeterminate");
  expect(sim.requests).toHaveLength(requests);
  expect((await (await connect(sim.token, { path })).call("changes", { change: id })).outcome).toBe("ok");
});

test("made-up tokens share a limit, and one bad token locks nobody else out", async () => {
  const { rpc, sim } = await openDemoGateway(OWN_TOKEN, { env: { STACKHAND_RATE_LIMIT: "3" } });
  const statuses = async (tokens, method, params) => {
    const seen = [];
    for (const token of tokens) seen.push((await rpc(token, method, params, { path })).status);
    return seen;
  };
  expect(await statuses(["bad", "bad", "bad", "bad", sim.token], "tools/call", { name: "find" })).toEqual([
    200, 200, 200, 429, 200,
  ]);
  expect(await statuses(["a", "b", "b", sim.token], "initialize", INITIALIZE)).toEqual([200, 429, 429, 200]);
});
