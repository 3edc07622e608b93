import type { Reply, SimRequest } from "../../kit/exchange.ts";
import type { Feature } from "../model/version.ts";
import type { CaddyUiState, Scope, User, World } from "../model/world.ts";

export interface Caller {
  user: User;
  scope: Scope;
}

export interface Context extends Caller {
  world: World;
  state: CaddyUiState;
  request: SimRequest;
  /** The body as it was sent. */
  text: string;
  params: Record<string, string>;
  /** From the cookie. There may be no such server. */
  serverId: number;
}

export interface Route {
  method: string;
  path: string;
  since?: Feature;
  adminOnly?: boolean;
  /** A POST that changes nothing. */
  preflight?: boolean;
  handle(context: Context): Reply | Promise<Reply>;
}

/** Undefined when the path does not hold a whole number. */
export function pathId({ params }: Context): number | undefined {
  return /^[+-]?\d{1,18}$/.test(params.id ?? "") ? Number(params.id) : undefined;
}
