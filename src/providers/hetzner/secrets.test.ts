import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hetznerConnection, openHetzner, startTestHetzner } from "../../../test/support/hetzner.ts";
import { cli } from "../../../test/support/program.ts";
import { configure } from "../../../test/support/stack.ts";

const ORDER = { name: "db", server_type: "cx23", image: "debian-13" };
const [OLD_KEY, NEW_KEY] = ["b2xkLXRzaWcta2V5LVhrMjk=", "bmV3LXRzaWcta2V5LVE3bUw="];
const primaries = (tsig_key) => [{ address: "192.0.2.53", tsig_key, tsig_algorithm: "hmac-sha256" }];

/** Runs the built program with its most verbose logging. `seen()` is all that it has printed or stored. */
async function setUp(options, settings) {
  const sim = await startTestHetzner(options);
  const prod = { ...hetznerConnection(sim), allowReveal: true, ...settings };
  const env = configure({ prod }, { env: { STACKHAND_LOG_LEVEL: "debug" } });
  const printed = [];
  async function command(...args) {
    const { stdout, stderr } = await cli([...args, "--json"], env);
    printed.push(stdout, stderr);
    return JSON.parse(stdout);
  }
  async function run(name, args) {
    const result = await command("write_operation", `hetzner.${name}`, "--args", JSON.stringify(args));
    return result.outcome === "planned"
      ? command("apply", result.change, "--confirm", result.confirm)
      : result;
  }
  const reveal = async ({ change }) => JSON.parse((await cli(["reveal", change, "--json"], env)).stdout).data;
  const folder = env.STACKHAND_DATA_DIR;
  const seen = () =>
    [...printed, ...readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"))].join();
  return { sim, command, run, reveal, seen };
}

test("passwords are shown only by reveal", async () => {
  const { sim, command, run, reveal, seen } = await setUp();
  const created = await run("create_server", { ...ORDER, user_data: "#cloud-config\n# Zq81xKp42mWd" });
  expect(created.data.warnings.join()).toContain(`stackhand reveal ${created.change}`);
  const root = await reveal(created);
  expect(root).toEqual({ root_password: sim.server("db").sim.rootPassword });

  const vnc = await reveal(await run("request_server_console", { id: "db" }));
  const order = { name: "box", location: "fsn1", storage_box_type: "bx11", password: "{{generate}}" };
  const box = await reveal(await run("create_storage_box", order));
  expect(box).toEqual({ password: sim.project.storage_boxes[0].sim.password });

  await command("changes", created.change);
  expect(seen()).toContain("request_server_console");
  for (const secret of [
    root.root_password,
    vnc.password,
    vnc.wss_url.slice(-32),
    box.password,
    "Zq81xKp42mWd",
  ]) {
    expect(seen()).not.toContain(secret);
  }
});

test("a TSIG key is masked, also when an undo restores it", async () => {
  const { sim, command, run, seen } = await setUp();
  await run("create_zone", {
    name: "example.org",
    mode: "secondary",
    primary_nameservers: primaries(OLD_KEY),
  });
  const args = { id_or_name: "example.org", primary_nameservers: primaries(NEW_KEY) };
  const { change } = await run("change_zone_primary_nameservers", args);
  const plan = await command("undo", change);
  expect((await command("apply", plan.change, "--confirm", plan.confirm)).outcome).toBe("ok");
  expect(sim.zone("example.org").primary_nameservers).toMatchObject(primaries(OLD_KEY));
  const select = ["--select", "[].primary_nameservers[].tsig_key"];
  expect((await command("read_operation", "hetzner.list_zones", ...select)).data).toEqual(["***"]);
  for (const key of [OLD_KEY, NEW_KEY]) expect(seen()).not.toContain(key);
});

test("the half of the token that a 429 quotes is not shown", async () => {
  const { sim, command, run, seen } = await setUp({ hourlyBudget: 100 }, { timeoutMs: 2000 });
  // Another client takes the last requests each time, so the request budget cannot see the 429 coming.
  const message = `limit of 100 requests per hour for token '${sim.token.slice(0, 32)}...' reached`;
  const body = { error: { code: "rate_limit_exceeded", message } };
  sim.cloud.inject({ kind: "reply", status: 429, body, mutating: true, times: Number.POSITIVE_INFINITY });
  const results = [await run("create_firewall", { name: "web" })];
  sim.project.budget.remaining = 0;
  results.push(await command("find", "--kind", "server"));
  expect(results).toMatchObject(Array(2).fill({ outcome: "failed", reason: "rate_limited" }));
  expect(sim.cloud.requests).toContainEqual(expect.objectContaining({ status: 429 }));
  expect(seen()).not.toContain(sim.token.slice(0, 16));
});

test.each([
  ["create_server", ORDER],
  ["reset_server_password", { id: "web-2" }],
  ["enable_server_rescue", { id: "web-2" }],
])("%s says so when its password was in a lost reply", async (name, args) => {
  const { sim, run } = await openHetzner();
  sim.cloud.inject({ kind: "drop", apply: true, mutating: true });
  expect(await run(name, args)).toMatchObject({
    outcome: "ok",
    message: expect.stringContaining("password was in the lost reply"),
  });
});
