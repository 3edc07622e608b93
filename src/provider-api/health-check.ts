import type { Capability } from "../core/capability.ts";

export interface Finding {
  /** A note is worth knowing, and needs no action. */
  level: "note" | "warning";
  message: string;
  fix: string;
}

/** What a provider can learn about its upstream and its token by reading alone. */
export interface HealthCheck {
  version?: string;
  /** What the token may do, in upstream's words, with what cannot be learnt. */
  rights?: string;
  /** The most that the token allows, where upstream shows it, and how to raise that. */
  limit?: { capability: Capability; fix: string };
  findings?: Finding[];
}
