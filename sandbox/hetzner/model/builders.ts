import { createHash } from "node:crypto";
import { defaultPointer, newAddress } from "./addresses.ts";
import { named } from "./catalogue.ts";
import type * as rows from "./rows.ts";
import type { Init } from "./rows.ts";
import { insert, newProtectedRow, newRow, timestamp } from "./table.ts";
import type { Scope, World } from "./world.ts";

export const DEFAULT_LOCATION = "fsn1";
const DAY = 86_400_000;

export interface ServerInit extends Init<rows.Server> {
  /** The address of a new primary IP, or null for none. */
  ipv4?: string | null;
  ipv6?: string | null;
}

export function addServer(scope: Scope, { ipv4, ipv6, ...init }: ServerInit): rows.Server {
  const { world, project } = scope;
  const type = named(world.catalogue.server_types, init.server_type ?? "cx23");
  const images = world.catalogue.images.filter((image) => image.architecture === type.architecture);
  const server = insert<rows.Server>(project.servers, {
    ...newRow(world),
    status: "running",
    server_type: type.name,
    location: DEFAULT_LOCATION,
    image: named(images, "ubuntu-24.04").id,
    iso: null,
    placement_group: null,
    private_net: [],
    primary_disk_size: type.disk,
    rescue_enabled: false,
    backup_window: null,
    outgoing_traffic: 0,
    ingoing_traffic: 0,
    protection: { delete: false, rebuild: false },
    sim: {},
    ...init,
  });
  for (const [version, ip] of [["ipv4", ipv4] as const, ["ipv6", ipv6] as const]) {
    if (ip === null) continue;
    addPrimaryIp(scope, {
      name: `primary_ip-${server.id}-${version}`,
      type: version,
      ...(ip && { ip }),
      location: server.location,
      created: server.created,
      assignee_id: server.id,
      auto_delete: true,
    });
  }
  return server;
}

function newIp(world: World, { type = "ipv4", ip = newAddress(world, type) }: Partial<rows.Address>) {
  const dns_ptr = type === "ipv4" ? [{ ip, dns_ptr: defaultPointer(ip) }] : [];
  return { ...newProtectedRow(world), type, ip, dns_ptr, blocked: false };
}

export function addPrimaryIp({ world, project }: Scope, init: Init<rows.PrimaryIp>): rows.PrimaryIp {
  const defaults = { location: DEFAULT_LOCATION, assignee_id: null, auto_delete: false };
  return insert(project.primary_ips, { ...newIp(world, init), ...defaults, ...init });
}

export function addFloatingIp({ world, project }: Scope, init: Init<rows.FloatingIp>): rows.FloatingIp {
  const defaults = { home_location: DEFAULT_LOCATION, server: null, description: null };
  return insert(project.floating_ips, { ...newIp(world, init), ...defaults, ...init });
}

/** A snapshot, unless `type` says backup. Neither has a name. */
export function addImage({ world, project }: Scope, init: Partial<rows.Image> = {}): rows.Image {
  return insert<rows.Image>(project.images, {
    ...newProtectedRow(world),
    name: null,
    type: "snapshot",
    status: "available",
    description: "snapshot",
    image_size: 2.5,
    disk_size: 40,
    created_from: null,
    bound_to: null,
    os_flavor: "ubuntu",
    os_version: null,
    rapid_deploy: false,
    deprecation: null,
    deleted: null,
    architecture: "x86",
    ...init,
  });
}

export function addVolume({ world, project }: Scope, init: Init<rows.Volume>): rows.Volume {
  return insert<rows.Volume>(project.volumes, {
    ...newProtectedRow(world),
    size: 10,
    server: null,
    location: project.servers.find(({ id }) => id === init.server)?.location ?? DEFAULT_LOCATION,
    status: "available",
    format: null,
    ...init,
  });
}

export function addNetwork({ world, project }: Scope, init: Init<rows.Network>): rows.Network {
  const { ip_range = "10.0.0.0/16" } = init;
  return insert<rows.Network>(project.networks, {
    ...newProtectedRow(world),
    ip_range,
    subnets: [{ type: "cloud", ip_range: ip_range.replace(/\d+$/, "24"), network_zone: "eu-central" }],
    routes: [],
    expose_routes_to_vswitch: false,
    ...init,
  });
}

export function addFirewall({ world, project }: Scope, init: Init<rows.Firewall>): rows.Firewall {
  return insert(project.firewalls, { ...newRow(world), rules: [], applied_to: [], ...init });
}

export function addLoadBalancer({ world, project }: Scope, init: Init<rows.LoadBalancer>): rows.LoadBalancer {
  const ip = newAddress(world, "ipv4");
  return insert<rows.LoadBalancer>(project.load_balancers, {
    ...newProtectedRow(world),
    load_balancer_type: "lb11",
    location: DEFAULT_LOCATION,
    public_net: {
      enabled: true,
      ipv4: { ip, dns_ptr: defaultPointer(ip) },
      ipv6: { ip: newAddress(world, "ipv6").replace("/64", "1"), dns_ptr: null },
    },
    private_net: [],
    algorithm: { type: "round_robin" },
    services: [],
    targets: [],
    outgoing_traffic: 0,
    ingoing_traffic: 0,
    ...init,
  });
}

/** What a managed certificate holds once it is issued. The PEM text is only a shape. */
export function issuedCertificate({ random, jobs }: World) {
  return {
    certificate: `-----BEGIN CERTIFICATE-----\n${`${random.secret(64)}\n`.repeat(20)}-----END CERTIFICATE-----\n`,
    fingerprint: inPairs(random.hex(64)).toUpperCase(),
    not_valid_before: timestamp(jobs.now),
    not_valid_after: timestamp(jobs.now + 90 * DAY),
    status: { issuance: "completed", renewal: "scheduled", error: null } as const,
  };
}

export function addCertificate({ world, project }: Scope, init: Init<rows.Certificate>): rows.Certificate {
  return insert<rows.Certificate>(project.certificates, {
    ...newRow(world),
    type: "managed",
    domain_names: ["example.com"],
    ...issuedCertificate(world),
    ...(init.type === "uploaded" && { status: null }),
    ...init,
  });
}

export function fingerprintOf(publicKey: string): string {
  const blob = Buffer.from(publicKey.split(" ")[1] ?? "", "base64");
  return inPairs(createHash("md5").update(blob).digest("hex"));
}

function inPairs(hex: string): string {
  return hex.replace(/(..)(?!$)/g, "$1:");
}

export function addSshKey({ world, project }: Scope, init: Init<rows.SshKey>): rows.SshKey {
  const { public_key = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA${world.random.secret(42)}` } = init;
  const fingerprint = fingerprintOf(public_key);
  return insert(project.ssh_keys, { ...newRow(world), public_key, fingerprint, ...init });
}

export function addPlacementGroup({ world, project }: Scope, init: Init<rows.PlacementGroup>) {
  return insert<rows.PlacementGroup>(project.placement_groups, { ...newRow(world), type: "spread", ...init });
}
