import type { SimRequest } from "../../kit/exchange.ts";
import { uuid, type World } from "../model/world.ts";

const IDLE_MS = 30 * 60_000;

export function sessionIdOf({ headers }: SimRequest): string | undefined {
  return headers["mcp-session-id"]?.toString();
}

export function openSession(world: World): string {
  const id = uuid(world);
  touchSession(world, id);
  return id;
}

export function touchSession({ state, scheduler }: World, id: string): void {
  state.sessions.set(id, scheduler.now);
}

export function isLiveSession({ state, scheduler }: World, id: string | undefined): boolean {
  for (const [other, lastUsed] of state.sessions) {
    if (scheduler.now - lastUsed > IDLE_MS) state.sessions.delete(other);
  }
  return id !== undefined && state.sessions.has(id);
}
