import type { BalancerService, Server } from "./model/rows.ts";
import { timestamp } from "./model/table.ts";
import type { HetznerProject } from "./project.ts";

const DAY = 86_400_000;
const GIB = 2 ** 30;
const ANYWHERE = ["0.0.0.0/0", "::/0"];
const PRODUCTION = { env: "production" };

function daysAgo(days: number): string {
  return timestamp(Date.now() - days * DAY);
}

/** The machines and domains below the Coolify demo data. Pass the simulator or one of its projects. */
export function seedDemo(hetzner: HetznerProject): void {
  const key = hetzner.addSshKey({ name: "deploy", created: daysAgo(410) });
  const shop = hetzner.addServer({
    name: "web-1",
    server_type: "cx33",
    ipv4: "203.0.113.10",
    labels: { ...PRODUCTION, role: "shop" },
    created: daysAgo(400),
    backup_window: "22-02",
    protection: { delete: true, rebuild: true },
    outgoing_traffic: 412 * GIB,
    ingoing_traffic: 58 * GIB,
    sim: { sshKeys: [key.id], cpuPercent: 46 },
  });
  const content = hetzner.addServer({
    name: "web-2",
    location: "nbg1",
    ipv4: "203.0.113.20",
    labels: { ...PRODUCTION, role: "content" },
    created: daysAgo(230),
    backup_window: "22-02",
    outgoing_traffic: 96 * GIB,
    ingoing_traffic: 11 * GIB,
    sim: { sshKeys: [key.id], cpuPercent: 12 },
  });

  seedNetworking(hetzner, shop, content);
  seedDns(hetzner);
  seedStorage(hetzner, shop, content);

  // Forgotten, and still billed.
  hetzner.addVolume({ name: "old-uploads", size: 100, format: "ext4", created: daysAgo(320) });
  hetzner.addPrimaryIp({ name: "old-staging", ip: "203.0.113.77", created: daysAgo(290) });
}

function seedNetworking(hetzner: HetznerProject, shop: Server, content: Server): void {
  const created = daysAgo(400);
  hetzner.addFirewall({
    name: "web",
    created,
    rules: [
      {
        direction: "in",
        protocol: "tcp",
        port: "22",
        source_ips: ["192.0.2.0/28"],
        description: "SSH from the office",
      },
      { direction: "in", protocol: "tcp", port: "80", source_ips: ANYWHERE, description: "HTTP" },
      { direction: "in", protocol: "tcp", port: "443", source_ips: ANYWHERE, description: "HTTPS" },
      { direction: "in", protocol: "icmp", source_ips: ANYWHERE, description: "Ping" },
    ],
    applied_to: [{ type: "label_selector", label_selector: { selector: "env=production" } }],
  });

  const balancer = hetzner.addLoadBalancer({
    name: "edge",
    labels: { ...PRODUCTION },
    created: daysAgo(60),
    services: [passThrough(80), passThrough(443)],
    targets: [{ type: "server", server: { id: shop.id }, use_private_ip: true }],
  });
  const network = hetzner.addNetwork({ name: "internal", created });
  for (const member of [shop, content, balancer]) hetzner.attachToNetwork(member, network);
}

function passThrough(port: number): BalancerService {
  return {
    protocol: "tcp",
    listen_port: port,
    destination_port: port,
    proxyprotocol: false,
    health_check: { protocol: "tcp", port, interval: 15, timeout: 10, retries: 3 },
  };
}

/** The machine and the records of the tools in the CaddyUI demo data. */
export function seedTools(hetzner: HetznerProject): void {
  const ipv4 = "203.0.113.30";
  hetzner.addServer({ name: "tools", ipv4, labels: { ...PRODUCTION, role: "tools" }, created: daysAgo(150) });
  for (const name of ["grafana", "wiki", "status", "handbook"]) {
    hetzner.addRrset(hetzner.zone("example.com"), { name, records: [ipv4] });
  }
}

function seedDns(hetzner: HetznerProject): void {
  const pointing = (ip: string, names: string[]) => names.map((name) => ({ name, records: [ip] }));
  hetzner.addZone({
    name: "example.com",
    created: daysAgo(400),
    protection: { delete: true },
    rrsets: [
      ...pointing("203.0.113.10", ["@", "shop", "api", "admin", "web-1", "*.web-1"]),
      ...pointing("203.0.113.20", ["blog", "docs", "analytics", "web-2", "*.web-2"]),
      { name: "www", type: "CNAME", records: ["shop.example.com."] },
      { name: "@", type: "MX", records: ["10 mail.example.net."] },
      { name: "@", type: "TXT", records: ['"v=spf1 include:mail.example.net -all"'] },
    ],
  });
}

function seedStorage(hetzner: HetznerProject, shop: Server, content: Server): void {
  hetzner.addVolume({
    name: "shop-data",
    size: 50,
    format: "ext4",
    server: shop.id,
    labels: { ...PRODUCTION },
    protection: { delete: true },
    created: daysAgo(400),
  });

  const imageOf = ({ id, name, primary_disk_size }: Server) => ({
    created_from: { id, name },
    disk_size: primary_disk_size,
    image_size: primary_disk_size / 8,
  });
  hetzner.addImage({ ...imageOf(shop), description: "web-1 before the upgrade", created: daysAgo(12) });
  for (const server of [shop, content]) {
    const backup = { type: "backup", bound_to: server.id, description: `Backup of ${server.name}` } as const;
    hetzner.addImage({ ...imageOf(server), ...backup, created: daysAgo(0.5) });
  }

  const box = hetzner.addStorageBox({
    name: "backups",
    location: "hel1",
    created: daysAgo(380),
    size_data: 184 * GIB,
    access_settings: { ssh_enabled: true },
    protection: { delete: true },
    snapshot_plan: { max_snapshots: 7, minute: 30, hour: 3, day_of_week: null, day_of_month: null },
    sim: { folders: ["coolify/shop-db", "uploads"] },
  });
  hetzner.addSubaccount(box, {
    name: "coolify",
    access_settings: { ssh_enabled: true },
    created: daysAgo(380),
  });
  for (const days of [2.5, 1.5, 0.5]) {
    const stats = { size: GIB, size_filesystem: box.size_data };
    hetzner.addBoxSnapshot(box, { is_automatic: true, created: daysAgo(days), stats });
  }
}
