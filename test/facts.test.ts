import { expect, test } from "vitest";
import { openStack, rowsOf } from "./support/stack.ts";
import { startTestDemo } from "./support/whole-demo.ts";

const byName = (table) => Object.fromEntries(rowsOf(table).map((row) => [row.name, row]));

async function openDemo() {
  const demo = await startTestDemo();
  const connections = Object.entries(demo.connections).map(([name, { tokenEnv, ...connection }]) => [
    name,
    { ...connection, token: demo.env[tokenEnv] },
  ]);
  const { call } = openStack(Object.fromEntries(connections), { env: { STACKHAND_PROBES: "off" } });
  const ask = async (tool, args) => {
    const result = await call(tool, args);
    expect(result.outcome).toBe("ok");
    expect(result.cursor).toBeUndefined();
    expect(JSON.stringify(result).length).toBeLessThan(8192);
    return result;
  };
  return { ...demo.simulators, ask, get: async (target) => (await ask("get", { target })).data };
}

test("the backups report says what is covered, where, and what is not", async () => {
  const { ask, coolify } = await openDemo();
  for (const [name, s3_uploaded] of [
    ["uploaded", true],
    ["stranded", false],
  ]) {
    const executions = [{ uuid: name, status: "success", created_at: new Date().toISOString(), s3_uploaded }];
    coolify.addBackup(coolify.addDatabase({ name }), { frequency: "daily", save_s3: true, executions });
  }
  const { data, message } = await ask("report", { topic: "backups" });
  expect(byName(data.covered)).toMatchObject({
    "shop-db": { machine: "web-1", newest: "6 h old", retention: "7 backups", off_machine: false },
    uploaded: { kept: "1 on its server, 1 in S3", off_machine: true },
    stranded: { kept: "1 on its server", off_machine: false },
    "web-2": { schedule: "daily", off_machine: true },
  });
  expect(message).toMatch(/only on the machine[^.]*shop-db/);
  expect(message).not.toContain("uploaded");

  const narrowed = await ask("report", { topic: "backups", connection: "docker-1" });
  expect(rowsOf(narrowed.data.no_own_backup)).toMatchObject([
    { used_by: "shop", machine_backup: "12 h old" },
    { used_by: "cache", database: "redis" },
  ]);
  expect(rowsOf(data.no_own_backup)).toContainEqual(
    expect.objectContaining({
      ref: "box/docker_volume/intranet_pages",
      database: "postgres",
      machine_backup: null,
    }),
  );
});

test("the other reports and lists give the whole picture in one page", async () => {
  const { ask } = await openDemo();
  const exposure = (await ask("report", { topic: "exposure" })).data;
  expect(byName(exposure.ports)).toMatchObject({
    "web-1": {
      open_ipv4: "80, 443",
      restricted: "22 from 192.0.2.0/28",
      published: "coolify-proxy (80, 443)",
    },
    "db-1": { open_ipv4: "22", open_ipv6: "all" },
    "db-2": { open_ipv4: "all" },
    home: { open_ipv4: "unknown" },
    edge: { open_ipv6: "80, 443" },
  });
  expect(rowsOf(exposure.certificates)).toMatchObject([
    { domains: "wiki.example.com", expires: "2099-01-01" },
  ]);

  const cost = (await ask("report", { topic: "cost" })).data;
  expect(cost.dearest.rows).toHaveLength(rowsOf(cost.by_connection)[0].count);

  const machines = rowsOf((await ask("report", { topic: "capacity" })).data.machines);
  const web = machines.find(({ machine }) => machine === "web-1");
  expect(web.type).toBe("cx33");
  expect(web.cpu_peak_7d_percent).toBeGreaterThan(web.cpu_percent);

  expect((await ask("logs", { target: "*", match: "error" })).message).toContain(
    "In a restart loop: intranet-status-1.",
  );

  const all = await ask("find", {});
  const refs = rowsOf(all.data).map(({ ref }) => ref);
  expect(refs).toContain("box/compose_project/intranet");
  expect(refs.filter((ref) => ref.startsWith("docker-1/"))).not.toContainEqual(
    expect.stringMatching(/[a-z0-9]{24}/),
  );
  const ofKind = await Promise.all(["container", "compose_project"].map((kind) => ask("find", { kind })));
  const leftOut = ofKind.flatMap(({ data }) => rowsOf(data)).filter(({ ref }) => !refs.includes(ref));
  expect(all.message).toContain(`Left out: ${leftOut.length} `);
});

test("a summary answers the usual questions about its kind", async () => {
  const { ask, get } = await openDemo();
  for (const [name, value] of [
    ["foreign", "192.0.2.200"],
    ["parked", "203.0.113.77"],
    ["balanced", "198.51.100.1"],
  ]) {
    const args = { id_or_name: "example.com", name, type: "A", records: [{ value }] };
    await ask("write_operation", { operation: "hetzner.create_zone_rrset", args });
  }
  expect(byName((await get("prod/zone/example.com")).names)).toMatchObject({
    "shop.example.com": {
      leads_to: "203.0.113.10 (web-1)",
      served_by: expect.stringContaining("application shop"),
    },
    "www.example.com": { alias_of: "shop.example.com", served_by: null },
    "wiki.example.com": { served_by: expect.stringContaining("wiki:8080") },
    "foreign.example.com": { leads_to: expect.stringContaining("not an address of any connection") },
    "parked.example.com": { leads_to: expect.stringContaining("assigned to no machine") },
    "balanced.example.com": { leads_to: "198.51.100.1 (load balancer edge, to web-1)" },
  });

  const database = await get("shop-db");
  const listed = await ask("read_operation", {
    operation: "coolify.list_database_backups",
    args: { uuid: "shop-db" },
  });
  expect(rowsOf(database.backup_schedules)).toMatchObject([
    { id: rowsOf(listed.data)[0].uuid, newest: "6 h old" },
  ]);
  expect(await get(rowsOf(database.neighbours)[0].ref)).toMatchObject({ timezone: "UTC" });

  const DATABASE_URL = `postgres://blog@${database.ref.split("/").at(-1)}:5432/blog`;
  await ask("set_env", { targets: ["blog"], set: { DATABASE_URL } });
  expect((await get("web-1")).dependents).toMatchObject({
    database_clients_elsewhere: "blog",
    applications: "admin, api, shop, worker",
    databases: "cache, shop-db",
  });

  const history = rowsOf((await ask("get", { target: "admin", view: "history" })).data);
  expect(history.slice(0, 2).map(({ status }) => status)).toEqual(["failed", "finished"]);
  expect((await get("admin")).live).toMatchObject({
    version: history[1].commit,
    since: expect.stringMatching(/T.*Z$/),
  });
  expect(await get("photos")).toMatchObject({ up_to_date: true });
});
