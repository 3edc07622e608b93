import { SeededRandom } from "../../kit/random.ts";
import { timestamps } from "./columns.ts";
import { allResources } from "./resource.ts";
import type { World } from "./world.ts";

export type Tag = ReturnType<typeof timestamps> & { uuid: string; name: string };

export function addTag({ state, jobs, nextId }: World, name: string): Tag {
  // Not from the world's stream: a mere read must not change the ids of later rows.
  const tag = {
    uuid: new SeededRandom(`tag ${name} ${nextId(`tag ${name}`)}`).id(),
    name,
    ...timestamps(jobs.now),
  };
  state.tags.push(tag);
  return tag;
}

/** Resources carry tags by name, so a name gets its row when it is first looked for. */
export function allTags(world: World): Tag[] {
  const { state } = world;
  const known = new Set(state.tags.map(({ name }) => name));
  for (const name of new Set(allResources(state).flatMap(({ sim }) => sim.tags))) {
    if (!known.has(name)) addTag(world, name);
  }
  return state.tags.toSorted((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
}
