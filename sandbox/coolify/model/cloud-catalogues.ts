import type { Provider } from "./cloud.ts";

/** Coolify passes on each provider's own rows, so no two look alike. The prices are made up. */
export type Catalogue = Record<string, Record<string, unknown>[]>;

const HOURS_A_MONTH = 672;
const hourly = (monthly: number) => Number((monthly / HOURS_A_MONTH).toFixed(5));

/** Hetzner's prices are strings, by location, and name no currency. */
function hetznerType(id: number, name: string, cores: number, memory: number, disk: number, monthly: number) {
  const price = (net: number) => ({ net: net.toFixed(10), gross: (net * 1.19).toFixed(10) });
  return {
    id,
    name,
    description: name.toUpperCase(),
    cores,
    memory,
    disk,
    cpu_type: "shared",
    architecture: name.startsWith("cax") ? "arm" : "x86",
    prices: ["fsn1", "nbg1", "hel1"].map((location) => ({
      location,
      price_hourly: price(hourly(monthly)),
      price_monthly: price(monthly),
    })),
  };
}

function hetznerLocation(
  id: number,
  name: string,
  city: string,
  country: string,
  latitude: number,
  longitude: number,
) {
  return {
    id,
    name,
    description: `${city} 1`,
    country,
    city,
    latitude,
    longitude,
    network_zone: "eu-central",
  };
}

function hetznerImage(id: number, os_flavor: string, os_version: string, architecture: string) {
  const name = `${os_flavor}-${os_version}`;
  return {
    id,
    name,
    description: `${os_flavor} ${os_version}`,
    type: "system",
    os_flavor,
    os_version,
    architecture,
  };
}

function dropletSize(vcpus: number, gigabytes: number, disk: number, price_monthly: number) {
  return {
    slug: `s-${vcpus}vcpu-${gigabytes}gb`,
    description: "Basic",
    vcpus,
    memory: gigabytes * 1024,
    disk,
    price_monthly,
    price_hourly: hourly(price_monthly),
    regions: ["ams3", "fra1"],
    available: true,
  };
}

function vultrPlan(vcpu_count: number, gigabytes: number, disk: number, monthly_cost: number) {
  return {
    id: `vc2-${vcpu_count}c-${gigabytes}gb`,
    type: "vc2",
    vcpu_count,
    ram: gigabytes * 1024,
    disk,
    monthly_cost,
    hourly_cost: hourly(monthly_cost),
    locations: ["ams", "fra"],
  };
}

const LAPTOP = { name: "laptop", fingerprint: "3b:16:bf:e4:8b:00:8b:b8:59:8c:a9:d3:f0:19:45:fa" };
const PUBLIC_KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)} laptop`;

export const CATALOGUES: Record<Provider, Catalogue> = {
  hetzner: {
    locations: [
      hetznerLocation(1, "fsn1", "Falkenstein", "DE", 50.48, 12.37),
      hetznerLocation(2, "nbg1", "Nuremberg", "DE", 49.45, 11.08),
      hetznerLocation(3, "hel1", "Helsinki", "FI", 60.17, 24.94),
    ],
    "server-types": [
      hetznerType(114, "cx23", 2, 4, 40, 3.99),
      hetznerType(115, "cx33", 4, 8, 80, 6.49),
      hetznerType(45, "cax11", 2, 4, 40, 4.49),
    ],
    images: [
      hetznerImage(161_547_269, "ubuntu", "24.04", "x86"),
      hetznerImage(161_547_270, "ubuntu", "24.04", "arm"),
      hetznerImage(114_690_387, "debian", "12", "x86"),
    ],
    "ssh-keys": [{ id: 7001, ...LAPTOP, public_key: PUBLIC_KEY }],
    firewalls: [{ id: 8001, name: "web" }],
    networks: [{ id: 9001, name: "internal", ip_range: "10.0.0.0/16" }],
  },
  digitalocean: {
    regions: [
      { slug: "ams3", name: "Amsterdam 3", available: true },
      { slug: "fra1", name: "Frankfurt 1", available: true },
    ],
    sizes: [dropletSize(1, 1, 25, 6), dropletSize(1, 2, 50, 12), dropletSize(2, 4, 80, 24)],
    images: [
      { id: 195_932_981, slug: "ubuntu-24-04-x64", name: "24.04 (LTS) x64", distribution: "Ubuntu" },
      { id: 195_932_982, slug: "debian-12-x64", name: "12 x64", distribution: "Debian" },
    ],
    "ssh-keys": [{ id: 7002, ...LAPTOP, public_key: PUBLIC_KEY }],
  },
  vultr: {
    regions: [
      { id: "ams", city: "Amsterdam", country: "NL", continent: "Europe" },
      { id: "fra", city: "Frankfurt", country: "DE", continent: "Europe" },
    ],
    plans: [vultrPlan(1, 1, 25, 5), vultrPlan(1, 2, 55, 10), vultrPlan(2, 4, 80, 20)],
    os: [
      { id: 2284, name: "Ubuntu 24.04 LTS x64", arch: "x64", family: "ubuntu" },
      { id: 2136, name: "Debian 12 x64", arch: "x64", family: "debian" },
    ],
    "ssh-keys": [{ id: "00000000-0000-4000-8000-000000007003", name: LAPTOP.name, ssh_key: PUBLIC_KEY }],
  },
};
