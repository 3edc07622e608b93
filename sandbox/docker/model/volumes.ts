import { emit } from "./events.ts";
import { Refusal } from "./refusal.ts";
import { type Container, removeFrom, type Volume, type World } from "./world.ts";

export const volumePath = (name: string) => `/var/lib/docker/volumes/${name}/_data`;

export function getVolume({ state }: World, name: string): Volume {
  const volume = state.volumes.find((one) => one.name === name);
  if (!volume) throw new Refusal(404, `get ${name}: no such volume`);
  return volume;
}

/** A volume that exists is returned unchanged. */
export function ensureVolume(world: World, name: string, fields: Partial<Volume> = {}): Volume {
  const known = world.state.volumes.find((one) => one.name === name);
  if (known) return known;
  const volume = { createdAt: world.jobs.now, labels: null, size: 0, ...fields, name };
  world.state.volumes.push(volume);
  emit(world, "volume", "create", name, { driver: "local" });
  return volume;
}

/** Stopped containers count. */
export function usersOfVolume({ state }: World, name: string): Container[] {
  return state.containers.filter(({ mounts }) => mounts.some(({ volume }) => volume === name));
}

export function removeVolume(world: World, name: string): void {
  const volume = getVolume(world, name);
  const users = usersOfVolume(world, name).map(({ id }) => id);
  if (users.length > 0) throw new Refusal(409, `remove ${name}: volume is in use - [${users.join(", ")}]`);
  removeFrom(world.state.volumes, volume);
  emit(world, "volume", "destroy", name, { driver: "local" });
}
