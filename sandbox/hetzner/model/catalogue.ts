import type { Architecture, Deprecation, Image } from "./rows.ts";

export const TIB = 2 ** 40;

/** Net monthly prices by location name. They resemble Hetzner's and are not Hetzner's. */
export type Prices = Record<string, number>;

export interface Offer {
  id: number;
  name: string;
  prices: Prices;
  deprecation: Deprecation | null;
}

export interface ServerType extends Offer {
  cores: number;
  memory: number;
  disk: number;
  architecture: Architecture;
  locations: { name: string; available: boolean; deprecation: Deprecation | null }[];
}

export type Catalogue = ReturnType<typeof createCatalogue>;

const EUROPE = ["fsn1", "nbg1", "hel1"];
const AMERICA = ["ash", "hil"];
const EVERYWHERE = [...EUROPE, ...AMERICA, "sin"];
const SURCHARGE: Prices = { ash: 1.1, hil: 1.1, sin: 1.5 };
const RETIRED = { announced: "2025-10-16T06:00:00Z", unavailable_after: "2025-12-31T23:59:59Z" };

const LOCATIONS = [
  ["fsn1", "Falkenstein", "DE", 50.48, 12.37, "eu-central"],
  ["nbg1", "Nuremberg", "DE", 49.45, 11.08, "eu-central"],
  ["hel1", "Helsinki", "FI", 60.17, 24.94, "eu-central"],
  ["ash", "Ashburn, VA", "US", 39.05, -77.49, "us-east"],
  ["hil", "Hillsboro, OR", "US", 45.54, -122.95, "us-west"],
  ["sin", "Singapore", "SG", 1.28, 103.83, "ap-southeast"],
] as const;

/** Name, cores, memory, disk, price, and where it is sold. */
const SERVER_TYPES: [string, number, number, number, number, string[]][] = [
  ["cx22", 2, 4, 40, 3.79, EUROPE],
  ["cx23", 2, 4, 40, 3.99, EUROPE],
  ["cx33", 4, 8, 80, 6.49, EUROPE],
  ["cx43", 8, 16, 160, 11.99, EUROPE],
  ["cx53", 16, 32, 320, 22.49, EUROPE],
  ["cax11", 2, 4, 40, 4.49, EUROPE],
  ["cax21", 4, 8, 80, 7.99, EUROPE],
  ["cax31", 8, 16, 160, 15.99, EUROPE],
  ["cpx11", 2, 2, 40, 5.49, AMERICA],
  ["cpx21", 3, 4, 80, 10.99, AMERICA],
  ["cpx22", 2, 4, 80, 7.99, [...EUROPE, "sin"]],
  ["cpx32", 4, 8, 160, 13.99, [...EUROPE, "sin"]],
  ["cpx42", 8, 16, 320, 25.49, [...EUROPE, "sin"]],
  ["ccx13", 2, 8, 80, 15.99, EVERYWHERE],
  ["ccx23", 4, 16, 160, 31.49, EVERYWHERE],
  ["ccx33", 8, 32, 240, 62.49, EVERYWHERE],
  ["ccx63", 48, 192, 960, 374.49, EVERYWHERE],
];

const SYSTEMS = [
  ["ubuntu", "22.04"],
  ["ubuntu", "24.04"],
  ["ubuntu", "26.04"],
  ["debian", "11"],
  ["debian", "12"],
  ["debian", "13"],
  ["fedora", "44"],
  ["rocky", "9"],
  ["alma", "9"],
] as const;

export function createCatalogue() {
  return {
    locations: LOCATIONS.map(([name, city, country, latitude, longitude, network_zone], index) => {
      const description = `${city} data centre`;
      return { id: index + 1, name, description, country, city, latitude, longitude, network_zone };
    }),
    server_types: SERVER_TYPES.map(([name, cores, memory, disk, price, places], index): ServerType => {
      const deprecation = name === "cx22" ? RETIRED : null;
      return {
        id: 101 + index,
        name,
        cores,
        memory,
        disk,
        architecture: name.startsWith("cax") ? "arm" : "x86",
        deprecation,
        prices: priced(price, places),
        locations: places.map((place) => ({ name: place, available: !deprecation, deprecation })),
      };
    }),
    load_balancer_types: [
      balancerType(1, 7.49, 5, 25),
      balancerType(2, 21.49, 15, 75),
      balancerType(3, 42.99, 30, 150),
    ],
    storage_box_types: [boxType(1, 3.2, 1), boxType(2, 10.9, 5), boxType(3, 20.8, 10), boxType(4, 40.6, 20)],
    images: publicImages(),
    isos: [
      iso(9001, "debian-13-amd64-netinst.iso", "x86"),
      iso(9002, "debian-13-arm64-netinst.iso", "arm"),
      iso(9003, "driver-disk.iso", null),
    ],
    rates: {
      primary_ip: { ipv4: 0.5, ipv6: 0 },
      floating_ip: { ipv4: 3, ipv6: 1 },
      volume_gb: 0.0572,
      image_gb: 0.0143,
      backup_percent: 20,
    },
  };
}

function priced(net: number, places: string[]): Prices {
  return Object.fromEntries(
    places.map((place) => [place, Number((net * (SURCHARGE[place] ?? 1)).toFixed(2))]),
  );
}

function offer(id: number, name: string, prices: Prices): Offer & { description: string } {
  return { id, name, description: name.toUpperCase(), prices, deprecation: null };
}

function balancerType(tier: number, price: number, max_services: number, max_targets: number) {
  return {
    ...offer(tier, `lb${tier}1`, priced(price, EVERYWHERE)),
    max_connections: 5000 * 2 ** tier,
    max_services,
    max_targets,
    max_assigned_certificates: max_services * 2,
  };
}

function boxType(tier: number, price: number, tebibytes: number) {
  return {
    ...offer(1332 + tier, `bx${tier}1`, priced(price, ["fsn1", "hel1"])),
    snapshot_limit: tier * 10,
    automatic_snapshot_limit: tier * 10,
    subaccounts_limit: 100,
    size: tebibytes * TIB,
  };
}

function iso(id: number, name: string, architecture: Architecture | null) {
  return { id, name, description: name.replace(".iso", ""), type: "public", deprecation: null, architecture };
}

function publicImages(): Image[] {
  const entries = [
    ...SYSTEMS.map(([flavor, version]) => ({ name: `${flavor}-${version}`, flavor, version })),
    { name: "docker-ce", flavor: "ubuntu", version: "24.04" },
  ];
  return entries.flatMap(({ name, flavor, version }, index) =>
    (["x86", "arm"] as const).map((architecture, variant) => ({
      id: 5001 + index * 2 + variant,
      name,
      type: name === "docker-ce" ? "app" : "system",
      status: "available",
      description: name.replace("-", " "),
      image_size: null,
      disk_size: 5,
      created: "2025-08-11T08:00:00Z",
      created_from: null,
      bound_to: null,
      os_flavor: flavor,
      os_version: version,
      rapid_deploy: true,
      protection: { delete: false },
      deprecation: name === "debian-11" ? RETIRED : null,
      deleted: null,
      labels: {},
      architecture,
    })),
  );
}

export function lookUp<T extends { id: number; name: string | null }>(
  rows: readonly T[],
  idOrName: string | number,
): T | undefined {
  return rows.find((row) => row.name === idOrName || String(row.id) === String(idOrName));
}

/** For references that the simulator or a test made, where a miss is a mistake of theirs. */
export function named<T extends { id: number; name: string | null }>(
  rows: readonly T[],
  idOrName: string | number,
): T {
  const row = lookUp(rows, idOrName);
  if (!row) throw new Error(`The simulator has nothing of that kind named "${idOrName}".`);
  return row;
}

export function includedTraffic(location: string): number {
  if (location === "sin") return TIB / 2;
  return EUROPE.includes(location) ? 20 * TIB : TIB;
}
