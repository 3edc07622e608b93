import type { Permissions } from "../../core/permissions.ts";

export interface Caller {
  /** Whose changes these are. */
  id: string;
  /** A key's name. */
  name?: string;
  /** Someone answering a prompt, who is bound only by a capability set on the connection itself. */
  person: boolean;
  /** A key's limits. */
  permissions?: Permissions;
  /** The one connection that it is served, with `stackhand mcp --connection`. */
  only?: string;
  /** It brings its own upstream token, and sees only its own changes. */
  ownToken?: boolean;
}

/** stdio and the CLI are one caller, so the shell can follow and undo what an agent did on this machine. */
export const LOCAL_AGENT: Caller = { id: "local", person: false };
export const LOCAL_PERSON: Caller = { id: "local", person: true };

export function callerWithKey(key: Permissions & { id: number; name: string }): Caller {
  const { id, name, capability, connections, allow, spendLimit, approval } = key;
  return {
    id: `key:${id}`,
    name,
    person: false,
    permissions: { capability, connections, allow, spendLimit, approval },
  };
}
