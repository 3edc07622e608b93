import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { isIdOf, listOf, mapOf } from "./schema.ts";
import { learnSecrets } from "./secrets.ts";

/** Before API 1.43, an image without a tag or a digest has `<none>:<none>` or `<none>@<none>` instead. */
const references = listOf(z.string()).transform((list) => list.filter((each) => !each.startsWith("<none>")));
const common = { Id: z.string(), RepoTags: references, RepoDigests: references, Size: z.number() };

const imageRow = z.object({
  ...common,
  /** Seconds since the epoch. */
  Created: z.number(),
  Labels: mapOf(z.string()),
});
export type ImageRow = z.infer<typeof imageRow>;

const imageRecord = z.looseObject({
  ...common,
  Created: z.string().optional(),
  Os: z.string().optional(),
  Architecture: z.string().optional(),
  Config: z.looseObject({ Env: listOf(z.string()), Labels: mapOf(z.string()) }).nullish(),
});
export type ImageRecord = z.infer<typeof imageRecord>;

export function listImages({ http }: Context): Promise<ImageRow[]> {
  return http.json({ method: "GET", path: "/images/json" }, listOf(imageRow));
}

/** Takes an id, or a reference such as `nginx:1.27`. Throws `not_found` if the host has no such image. */
export async function inspectImage(context: Context, image: string): Promise<ImageRecord> {
  const params = { image: image.split("/") };
  const found = await context.http.json({ method: "GET", path: "/images/{image}/json", params }, imageRecord);
  const isTagged = found.RepoTags.some((tag) => `/${tag}`.endsWith(`/${image}:latest`));
  if (found.Id.startsWith(`sha256:${image}`) && !isIdOf(image, found.Id) && !isTagged)
    throw new Problem("not_found", `There is no image "${image}" on "${context.connection.name}".`);
  for (const each of [found.Id, ...found.RepoTags, ...found.RepoDigests]) context.redactor.keepReadable(each);
  learnSecrets(context, found.Config);
  return found;
}
