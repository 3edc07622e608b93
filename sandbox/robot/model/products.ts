import { BOOT_CHOICES } from "./boot.ts";

/** Net amounts. All prices here are invented. */
export interface Price {
  monthly: number;
  setup: number;
}

export interface ServerProduct {
  name: string;
  description: string[];
  traffic: string;
  dist: string[];
  lang: string[];
}

export interface StandardProduct extends ServerProduct {
  id: string;
  /** By location. */
  prices: Record<string, Price>;
}

export interface AuctionProduct extends ServerProduct {
  id: number;
  hardware: {
    cpu: string;
    cpu_benchmark: number;
    memory_size: number;
    hdd_size: number;
    hdd_text: string;
    hdd_count: number;
    datacenter: string;
    network_speed: string;
  };
  price: Price;
  fixed_price: boolean;
  /** Seconds; negative when overdue. */
  next_reduce: number;
}

export interface AddonProduct {
  id: string;
  name: string;
  type: "ip_ipv4" | "subnet_ipv4" | "failover_subnet_ipv4" | "subnet_ipv6";
  price: Price;
}

export interface Products {
  standard: StandardProduct[];
  auction: AuctionProduct[];
  addons: AddonProduct[];
  /** The one addon that can be ordered along with a server. */
  primaryIpv4: Price;
}

export function createProducts(): Products {
  return {
    standard: [
      {
        id: "EX44",
        ...serverProduct("Dedicated Server EX44", ["Intel Core i5-13500", "64 GB RAM", "2 x 512 GB NVMe"]),
        prices: { FSN1: { monthly: 44, setup: 39 }, HEL1: { monthly: 39, setup: 39 } },
      },
      {
        id: "AX102",
        ...serverProduct("Dedicated Server AX102", ["AMD Ryzen 9 7950X3D", "128 GB RAM", "2 x 1.92 TB NVMe"]),
        prices: { FSN1: { monthly: 109, setup: 79 }, NBG1: { monthly: 109, setup: 79 } },
      },
    ],
    auction: [
      {
        id: 2_810_001,
        ...serverProduct("SB32", ["Intel Core i7-7700", "32 GB RAM", "2 x 4 TB HDD"]),
        hardware: {
          cpu: "Intel Core i7-7700",
          cpu_benchmark: 8650,
          memory_size: 32,
          hdd_size: 4096,
          hdd_text: "2 x 4 TB HDD",
          hdd_count: 2,
          datacenter: "FSN1-DC5",
          network_speed: "1 Gbit/s",
        },
        price: { monthly: 32, setup: 0 },
        fixed_price: true,
        next_reduce: -3600,
      },
      {
        id: 2_810_002,
        ...serverProduct("SB58", ["AMD Ryzen 7 3700X", "64 GB RAM", "2 x 1 TB NVMe"]),
        hardware: {
          cpu: "AMD Ryzen 7 3700X",
          cpu_benchmark: 22_500,
          memory_size: 64,
          hdd_size: 1024,
          hdd_text: "2 x 1 TB NVMe",
          hdd_count: 2,
          datacenter: "HEL1-DC2",
          network_speed: "1 Gbit/s",
        },
        price: { monthly: 58, setup: 0 },
        fixed_price: false,
        next_reduce: 5400,
      },
    ],
    addons: [
      addon("additional_ipv4", "One more IPv4 address", "ip_ipv4", 1.7, 4.9),
      addon("subnet_ipv4_29", "IPv4 subnet /29", "subnet_ipv4", 13.6, 34.9),
      addon("failover_subnet_ipv4_32", "Failover IPv4 address", "failover_subnet_ipv4", 4.2, 4.9),
      addon("subnet_ipv6_64", "IPv6 subnet /64", "subnet_ipv6", 0, 15),
    ],
    primaryIpv4: { monthly: 1.7, setup: 0 },
  };
}

function serverProduct(name: string, description: string[]): ServerProduct {
  const dist = ["Rescue system", ...BOOT_CHOICES.linux.systems];
  return { name, description, traffic: "unlimited", dist, lang: ["en"] };
}

function addon(
  id: string,
  name: string,
  type: AddonProduct["type"],
  monthly: number,
  setup: number,
): AddonProduct {
  return { id, name, type, price: { monthly, setup } };
}
