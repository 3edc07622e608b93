import type { JsonObject } from "../../../core/result.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { ResourceLink } from "../../../provider-api/resource.ts";
import type { EngineEvent } from "../api/events.ts";

/** Keeps one decimal of a small figure. */
export function round(value: number): number {
  return value < 100 ? Math.round(value * 10) / 10 : Math.round(value);
}

/** For disk space and traffic, which the Docker CLI counts in powers of ten. */
export function toMb(bytes: number | undefined): number | undefined {
  return bytes === undefined ? undefined : round(bytes / 1e6);
}

/** For memory. */
export function toMib(bytes: number | undefined): number | undefined {
  return bytes === undefined ? undefined : round(bytes / 2 ** 20);
}

/** An ISO date, to the second. */
export function formatTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : `${new Date(time).toISOString().slice(0, 19)}Z`;
}

export function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

export function statusOf({ state, health }: Container): string {
  return health ? `${state}:${health}` : state;
}

export function linksTo(containers: { name: string }[]): ResourceLink[] {
  return containers.map(({ name }) => ({ relation: "container", kind: "container", id: name, name }));
}

export function eventRow({ time, type, name, action, exitCode, signal }: EngineEvent): JsonObject {
  return { time: formatTime(time), type, name, action, exit_code: exitCode, signal };
}
