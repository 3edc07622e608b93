import type { Permissions } from "../../core/permissions.ts";

export interface Caller {
  /** Stored with each change as its author. */
  id: string;
  /** The name of the key, if the caller has one. */
  name?: string;
  /** A person at a terminal or in the dashboard. Only a connection's own capability limits them, not the server's. */
  person: boolean;
  /** The limits of the key, if the caller has one. */
  permissions?: Permissions;
  /** The only connection that the caller may use, as set by `stackhand mcp --connection`. */
  only?: string;
  /** The caller sends its own provider token with each request, and sees only its own changes. */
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
