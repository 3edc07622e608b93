import { SeededRandom } from "../../kit/random.ts";
import { Scheduler } from "../../kit/scheduler.ts";
import type { Operation } from "../table.ts";
import type { Failover, Ip, Subnet } from "./address.ts";
import type { FirewallTemplate } from "./firewall.ts";
import type { Key } from "./key.ts";
import type { Order } from "./order.ts";
import { createProducts, type Products } from "./products.ts";
import type { Server } from "./server.ts";
import type { VSwitch } from "./vswitch.ts";

export interface Settings {
  /** How long anything stays `in process`. */
  processMs: number;
  /** How long a failover switch takes, and keeps its reply waiting. Robot takes 40 to 60 s. */
  failoverMs: number;
  /** Whether addresses still have traffic warnings, which are reported to end on 2027-01-12. */
  trafficWarnings: boolean;
  currency: string;
  /** Whether the `/order` routes are switched on. */
  ordering: boolean;
  /** Replaces the limit of an operation, as in `{ "GET /server": 2 }`. */
  limits: Partial<Record<Operation, number>>;
  /** Robot's reference has both spellings for IPs and subnets. Servers always use the underscore. */
  cancellationDateKey: "cancellation-date" | "cancellation_date";
}

export interface RobotState {
  settings: Settings;
  servers: Server[];
  ips: Ip[];
  subnets: Subnet[];
  failovers: Failover[];
  /** PTR records by address. */
  rdns: Record<string, string>;
  keys: Key[];
  firewallTemplates: FirewallTemplate[];
  vswitches: VSwitch[];
  products: Products;
  /** Real orders only: one with `test=true` leaves nothing behind. */
  orders: Order[];
  /** Every request with wrong or no credentials. Each third one starts a block. */
  failedLogins: number;
  blockedUntil: number;
  /** When each operation was called, for its limit. */
  calls: Partial<Record<Operation, number[]>>;
}

export interface World {
  state: RobotState;
  user: string;
  password: string;
  violations: string[];
  jobs: Scheduler;
  random: SeededRandom;
  /** Counts from 1 for each kind. */
  next(kind: string): number;
}

export function createWorld(options: Partial<Settings>): World {
  const {
    processMs = 50,
    failoverMs = 0,
    trafficWarnings = true,
    currency = "EUR",
    ordering = true,
    limits = {},
    cancellationDateKey = "cancellation-date",
  } = options;
  const random = new SeededRandom("robot");
  const counters = new Map<string, number>();
  return {
    state: {
      settings: {
        processMs,
        failoverMs,
        trafficWarnings,
        currency,
        ordering,
        limits: { ...limits },
        cancellationDateKey,
      },
      servers: [],
      ips: [],
      subnets: [],
      failovers: [],
      rdns: {},
      keys: [],
      firewallTemplates: [],
      vswitches: [],
      products: createProducts(),
      orders: [],
      failedLogins: 0,
      blockedUntil: 0,
      calls: {},
    },
    user: `#ws+${random.secret(8)}`,
    password: random.secret(24),
    violations: [],
    jobs: new Scheduler(),
    random,
    next(kind) {
      const value = (counters.get(kind) ?? 0) + 1;
      counters.set(kind, value);
      return value;
    },
  };
}

export function afterProcessing({ jobs, state }: World, job: () => void): void {
  jobs.after(state.settings.processMs, job);
}
