import type { Capability } from "../core/capability.ts";
import type { JsonObject } from "../core/result.ts";

export interface Finding {
  /** A note is worth knowing, and needs no action. */
  level: "note" | "warning";
  message: string;
  fix: string;
}

/** The facts about a connection and its token that can be found with reads only. */
export interface HealthCheck {
  version?: string;
  /** The token's rights in the provider's terms, including any that cannot be determined. */
  rights?: string;
  /** The highest capability that the token allows, if the provider shows it, and how to raise it. */
  limit?: { capability: Capability; fix: string };
  findings?: Finding[];
  /** Settings that the connection lacks and that the check has found the values of. `init` offers to save them. */
  settings?: JsonObject;
}
