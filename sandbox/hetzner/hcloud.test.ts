import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { outputIfInstalled } from "../../test/support/installed.ts";
import { seedDemo } from "./seed.ts";
import { setUp } from "./test-client.ts";

const installed = outputIfInstalled("hcloud", ["version"]) !== undefined;

it.skipIf(!installed)("satisfies Hetzner's own CLI", async () => {
  // Old releases send parameters that the API has since dropped.
  const { sim } = await setUp({ actionMs: 5 }, { checkSpec: false });
  seedDemo(sim);
  const home = mkdtempSync(join(tmpdir(), "hcloud-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    HCLOUD_TOKEN: sim.token,
    HCLOUD_ENDPOINT: sim.cloudUrl,
    HETZNER_ENDPOINT: sim.accountUrl,
  };
  const hcloud = async (line: string) =>
    (await promisify(execFile)("hcloud", ["--poll-interval", "20ms", ...line.split(" ")], { env })).stdout;

  // An unknown command prints help and succeeds, so every check is on output or state.
  for (const [kind, text] of Object.entries({
    server: "203.0.113.20",
    volume: "old-uploads",
    firewall: "4 Rules",
    network: "10.0.0.0/16",
    "load-balancer": "edge",
    "primary-ip": "203.0.113.77",
    "ssh-key": "deploy",
    image: "before the upgrade",
    "server-type": "cax11",
  })) {
    expect(await hcloud(`${kind} list`)).toContain(text);
  }
  expect(await hcloud("load-balancer describe edge")).toContain("healthy");

  await hcloud("server create --name db --type cx23 --image debian-13 --ssh-key deploy --network internal");
  await hcloud("server add-label db role=db");
  await hcloud("volume create --name pages --size 20 --server db");
  await hcloud("server poweroff db");
  await hcloud("firewall add-rule web --direction in --protocol udp --port 53 --source-ips 192.0.2.0/24");
  expect(await hcloud("server list -l role=db -o noheader -o columns=name,status")).toMatch(/^db\s+off\s*$/);
  expect(sim.server("db").private_net).toHaveLength(1);
  expect(sim.project.volumes.at(-1)?.server).toBe(sim.server("db").id);
  expect(sim.project.firewalls[0]?.rules).toHaveLength(5);
  await expect(hcloud("server delete web-1")).rejects.toThrow("protected");
});
