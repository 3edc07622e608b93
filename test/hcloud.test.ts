import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { openHetzner } from "./support/hetzner.ts";
import { outputIfInstalled } from "./support/installed.ts";
import { rowsOf, scratchDir } from "./support/stack.ts";

const installed = outputIfInstalled("hcloud", ["version"]) !== undefined;

async function setUp() {
  const hetzner = await openHetzner({ empty: true });
  const { sim } = hetzner;
  const env = {
    PATH: process.env.PATH,
    HOME: scratchDir(),
    HCLOUD_TOKEN: sim.token,
    HCLOUD_ENDPOINT: sim.cloudUrl,
    HETZNER_ENDPOINT: sim.accountUrl,
  };
  async function hcloud(line) {
    const { length } = sim.cloud.requests;
    const { stdout } = await promisify(execFile)("hcloud", ["--poll-interval", "20ms", ...line.split(" ")], {
      env,
    });
    // Old releases send parameters that the API has since dropped, so only Stackhand's requests meet the spec.
    sim.cloud.requests.length = length;
    return stdout;
  }
  return { ...hetzner, hcloud, describe: async (what) => JSON.parse(await hcloud(`${what} -o json`)) };
}

test.skipIf(!installed)("hcloud sees what Stackhand made", async () => {
  const { run, undo, hcloud, describe } = await setUp();
  await run("create_firewall", { name: "web" });
  await run("add_firewall_rule", { id: "web", port: "443", source_ips: ["192.0.2.7"] });
  const { data } = await run("create_server", {
    name: "db",
    server_type: "cx23",
    image: "debian-13",
    firewalls: ["web"],
  });
  await run("set_labels", { target: "db", set: { role: "db" } });
  const volume = await run("create_volume", { name: "pages", size: 20, server: "db" });

  const server = await describe("server describe db");
  expect(server).toMatchObject({
    status: "running",
    labels: { role: "db" },
    public_net: { ipv4: { ip: data.ip } },
  });
  expect(await describe("firewall describe web")).toMatchObject({
    rules: [{ port: "443", source_ips: ["192.0.2.7/32"] }],
    applied_to: [{ server: { id: server.id } }],
  });
  expect(await describe("volume describe pages")).toMatchObject({ size: 20, server: server.id });
  await undo(volume);
  expect(await hcloud("volume list -o noheader")).toBe("");
});

test.skipIf(!installed)("Stackhand sees what hcloud made", async () => {
  const { call, hcloud } = await setUp();
  await hcloud("server create --name db --type cax11 --image 5012 --location hel1 --label role=db");
  await hcloud("server poweroff db");
  const ip = (await hcloud("server ip db")).trim();

  expect(rowsOf((await call("find", { labels: "role=db" })).data)).toMatchObject([
    { name: "db", status: "off", type: "cax11", location: "hel1", ip },
  ]);
  expect((await call("control", { targets: ["db"], action: "start" })).outcome).toBe("ok");
  expect(await hcloud("server list -o noheader -o columns=status")).toBe("running\n");
});
