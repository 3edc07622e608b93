import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { isIdOf, listOf, mapOf } from "./schema.ts";
import { learnSecrets } from "./secrets.ts";

const network = z.looseObject({
  Id: z.string(),
  Name: z.string(),
  Driver: z.string(),
  Internal: z.boolean().optional(),
  IPAM: z.looseObject({ Config: listOf(z.looseObject({ Subnet: z.string().optional() })) }).nullish(),
  /** By container id. Docker leaves this empty in a list, and leaves out stopped containers. */
  Containers: mapOf(z.looseObject({ Name: z.string() })),
  Labels: mapOf(z.string()),
});
export type Network = z.infer<typeof network>;

export function listNetworks({ http }: Context): Promise<Network[]> {
  return http.json({ method: "GET", path: "/networks" }, listOf(network));
}

/** Takes a name or an id. Throws `not_found` if there is no such network. */
export async function inspectNetwork(context: Context, name: string): Promise<Network> {
  const found = await context.http.json(
    { method: "GET", path: "/networks/{name}", params: { name } },
    network,
  );
  // The names may differ for another reason: Podman reports its default network, `podman`, as `bridge`.
  if (found.Name !== name && found.Id.startsWith(name) && !isIdOf(name, found.Id))
    throw new Problem("not_found", `There is no network "${name}" on "${context.connection.name}".`);
  context.redactor.keepReadable(found.Id);
  learnSecrets(context, found);
  return found;
}
