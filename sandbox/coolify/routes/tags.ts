import { SeededRandom } from "../../kit/random.ts";
import { findResource } from "../http/lookup.ts";
import { ok } from "../http/replies.ts";
import { type Call, type Route, read, since } from "../http/route.ts";
import { allResources, RESOURCE_KINDS, type Resource } from "../model/resource.ts";

/** A tag lives only while something carries it, so its row is derived from its name. */
function tagsOf({ state }: Call, resources: Resource[]) {
  const { created_at, updated_at } = state.team;
  const names = [...new Set(resources.flatMap((resource) => resource.sim.tags))].sort();
  return ok(
    names.map((name) => ({ uuid: new SeededRandom(`tag ${name}`).id(), name, created_at, updated_at })),
  );
}

export const tagRoutes: Route[] = since("4.2.0", [
  read("/tags", (call) => tagsOf(call, allResources(call.state))),
  ...RESOURCE_KINDS.map((kind) =>
    read(`/${kind}s/{uuid}/tags`, (call) => tagsOf(call, [findResource(call, kind)])),
  ),
]);
