import * as z from "zod";
import { Problem } from "../../../../core/problem.ts";
import { undefinedOn } from "../../../../core/tolerate.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { listOf } from "../../api/schema.ts";
import { inheritedConfig } from "./settings.ts";

const IMAGE_ID = /^(sha256:[0-9a-f]{64}|[0-9a-f]{12,64})$/;
const REFERENCE =
  /^(?<repository>(?:[\w.-]+(?::\d+)?\/)?[a-z0-9][a-z0-9._/-]*)(?::(?<tag>\w[\w.-]{0,127}))?(?:@(?<digest>sha256:[0-9a-f]{64}))?$/;

/** An image's name, taken apart. Only a name of the form `tag` can come to mean another image. */
export type Reference = { full: string } & (
  | { form: "id" }
  | { form: "digest"; repository: string; digest: string }
  | { form: "tag"; repository: string; tag: string }
);
export type TagReference = Extract<Reference, { form: "tag" }>;

export function parseReference(name: string): Reference {
  if (IMAGE_ID.test(name)) return { form: "id", full: name };
  const { repository, tag = "latest", digest } = REFERENCE.exec(name)?.groups ?? {};
  if (!repository) {
    const example = "nginx:1.27 or ghcr.io/acme/shop@sha256:<digest>";
    throw new Problem("invalid_arguments", `"${name}" is not an image name, such as ${example}.`);
  }
  if (digest) return { form: "digest", repository, digest, full: `${repository}@${digest}` };
  return { form: "tag", repository, tag, full: `${repository}:${tag}` };
}

const imageRecord = z.object({
  Id: z.string(),
  RepoTags: listOf(z.string()),
  RepoDigests: listOf(z.string()),
  Os: z.string(),
  Architecture: z.string(),
  Variant: z.string().optional(),
  Config: inheritedConfig.nullish().transform((config) => config ?? inheritedConfig.parse({})),
});
export type Image = z.infer<typeof imageRecord>;

/** Takes an id or a full name. Undefined if the host has no such image. */
export function findImage({ http }: Context, name: string): Promise<Image | undefined> {
  const params = { name: name.split("/") };
  return undefinedOn(
    http.json({ method: "GET", path: "/images/{name}/json", params }, imageRecord),
    "not_found",
  );
}

/** Docker leaves out the prefixes of Docker Hub's names, and Podman writes them. */
function withoutHubPrefix(name: string): string {
  return name.replace(/^((index\.)?docker\.io\/)?(library\/)?/, "");
}

export function isSameImageName(one: string, other: string): boolean {
  return withoutHubPrefix(parseReference(one).full) === withoutHubPrefix(parseReference(other).full);
}

/** The digests under which an image was pulled from a repository, or pushed to it. None if it was built or loaded. */
export function digestsIn(repository: string, image: Image | undefined): string[] {
  return (image?.RepoDigests ?? []).flatMap((entry) => {
    const [name = "", digest] = entry.split("@");
    return digest && withoutHubPrefix(name) === withoutHubPrefix(repository) ? digest : [];
  });
}

/** Points a name at an image, unless it points there already, or is a digest or an id. */
export async function moveTag(context: Context, name: string, id: string): Promise<void> {
  const reference = parseReference(name);
  if (reference.form !== "tag" || (await findImage(context, reference.full))?.Id === id) return;
  const query = { repo: reference.repository, tag: reference.tag };
  await context.http.send({ method: "POST", path: "/images/{id}/tag", params: { id }, query });
}
