import type { Connection } from "../../config/types.ts";
import { allows, type Capability } from "../../core/capability.ts";
import type { JsonObject } from "../../core/result.ts";
import { KEY_START } from "../../store/keys.ts";
import { refusal } from "./answer.ts";
import type { Settings } from "./settings.ts";
import type { Tool } from "./tool.ts";

export function requireWrites({ name, effect }: Tool, capability: Capability): void {
  const needed = effect === "destructive" ? "full" : effect;
  if (allows(capability, needed)) return;
  throw refusal(
    "write_gate_disabled",
    `${name} needs VBCDX_COOLIFY_WRITES=${needed}, and it is ${capability === "read" ? "off" : capability}. ` +
      "A person can change that, and restart the server.",
  );
}

/** The contract gives each tool one effect, but a call that Stackhand's own tools would plan still needs `full`. */
export function requireWritesFor(dangers: string[], capability: Capability): void {
  if (dangers.length === 0 || allows(capability, "full")) return;
  throw refusal(
    "write_gate_disabled",
    `${dangers.join(" ")} That needs VBCDX_COOLIFY_WRITES=full. A person can set it and restart the server, or make the change in Coolify.`,
  );
}

export function requireConfirmation(tool: Tool, args: JsonObject, confirm: unknown): void {
  const expected = tool.effect === "read" ? undefined : tool.confirmation?.(args);
  const given = String(confirm).trim();
  if (expected === undefined || given === expected) return;
  throw refusal(
    given === "" ? "confirmation_required" : "confirmation_mismatch",
    `Nothing was sent. To go ahead, set confirm to exactly: "${expected}"`,
  );
}

export function requireConnection({ connection }: Settings): Connection {
  if (typeof connection === "string") throw refusal("server_not_configured", connection);
  return connection;
}

export function requireCoolifyToken(token: string): string {
  if (!token.includes(KEY_START)) return token;
  throw refusal(
    "credential_malformed",
    "This is a Stackhand key, which is never sent to Coolify. Use a Coolify token.",
  );
}
