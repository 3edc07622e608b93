import type { Call } from "./call.ts";
import type { Resource } from "./resource.ts";

/** A machine, and the only networks that are to reach a port of it, in CIDR notation. */
export interface MachineAccess {
  machine: Resource;
  sources: string[];
}

/** The writes that restrict a TCP port. Every other port, and every other machine, stays as reachable as it is. */
export interface PortRestriction {
  calls: Call[];
  warnings: string[];
  /** By machine id: those of its sources that will reach the port. A machine that cannot have a firewall is missing. */
  admitted: Record<string, string[]>;
}
