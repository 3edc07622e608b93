import type { Json } from "../model/app-types.ts";
import { coded } from "../model/errors.ts";
import { type Capability, covers, isAdminKey, isLimitedNeighbour, type Key } from "../model/keys.ts";
import type { World } from "../model/world.ts";
import type { Action, Call, Tool } from "../tools/tool.ts";

const NEIGHBOURLY: Action[] = ["view", "install", "start", "stop", "restart"];

export function neededFor(tool: Tool, args: Json): Capability {
  return tool.escalates?.(args) ? "full" : tool.needs;
}

function isGated({ settings }: World, { gate }: Tool): boolean {
  return settings.roleGate && (gate === "always" || (gate === "wide" && settings.wideRoleGate));
}

export function isListed(world: World, key: Key, tool: Tool): boolean {
  return covers(key.capability, tool.needs) && (!isGated(world, tool) || isAdminKey(key));
}

/** Why this key may not make this call, if it may not. */
export function refusal(tool: Tool, call: Call): Error | undefined {
  return capabilityRefusal(tool, call) ?? roleRefusal(tool, call) ?? grantRefusal(tool, call);
}

function capabilityRefusal(tool: Tool, { key, args }: Call): Error | undefined {
  const needed = neededFor(tool, args);
  if (covers(key.capability, needed)) return undefined;
  const reason = needed === "full" ? "is destructive" : "makes changes, and this key is read-only";
  return new Error(`Tool '${tool.name}' ${reason}. Give the key the '${needed}' capability to use it.`);
}

function roleRefusal(tool: Tool, { world, key }: Call): Error | undefined {
  if (!isGated(world, tool)) return undefined;
  const params = { tool: tool.name };
  if (key.role === "cli") return coded("HUB_MANAGE_KEY_REISSUE_REQUIRED", params);
  if (!isAdminKey(key)) return coded("HUB_MANAGE_ROLE_REQUIRED", params);
  return world.state.portalUp ? undefined : coded("HUB_MANAGE_ROLE_UNVERIFIED", params);
}

function grantRefusal({ action }: Tool, { key, args: { appUrn } }: Call): Error | undefined {
  if (!action || typeof appUrn !== "string") return undefined;
  const overreaches = isLimitedNeighbour(key, appUrn) && !NEIGHBOURLY.includes(action);
  if (!overreaches && !key.deniedApps.includes(appUrn)) return undefined;
  return coded("APP_ACTION_GRANT_DENIED", { action, app: appUrn });
}
