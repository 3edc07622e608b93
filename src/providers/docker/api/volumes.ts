import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { listOf, mapOf } from "./schema.ts";
import { learnSecrets } from "./secrets.ts";

const volume = z.looseObject({
  Name: z.string(),
  Driver: z.string(),
  Mountpoint: z.string().optional(),
  CreatedAt: z.string().optional(),
  Labels: mapOf(z.string()),
});
export type Volume = z.infer<typeof volume>;

export async function listVolumes({ http }: Context): Promise<Volume[]> {
  return (await http.json({ method: "GET", path: "/volumes" }, z.object({ Volumes: listOf(volume) })))
    .Volumes;
}

/** Throws `not_found` if there is no such volume. */
export async function inspectVolume(context: Context, name: string): Promise<Volume> {
  const found = await context.http.json({ method: "GET", path: "/volumes/{name}", params: { name } }, volume);
  // Podman also accepts a prefix of a name.
  if (found.Name !== name)
    throw new Problem("not_found", `There is no volume "${name}" on "${context.connection.name}".`);
  context.redactor.keepReadable(name);
  learnSecrets(context, found);
  return found;
}
