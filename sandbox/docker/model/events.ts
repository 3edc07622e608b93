import type { Container, EngineEvent, World } from "./world.ts";

/** The engine keeps only this many past events, of all types together. */
const MAX_EVENTS = 256;

export function emit(
  { state, jobs, listeners }: World,
  type: EngineEvent["type"],
  action: string,
  id: string,
  attributes: Record<string, string>,
): void {
  const event = { at: jobs.now, type, action, id, attributes };
  if (state.events.push(event) > MAX_EVENTS) state.events.shift();
  for (const listener of listeners) listener(event);
}

/** A container's event carries all of its labels. */
export function emitFor(world: World, container: Container, action: string, more = {}): void {
  const { id, name, config } = container;
  emit(world, "container", action, id, { ...config.Labels, ...more, image: config.Image, name });
}
