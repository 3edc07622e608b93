import { applyFilters, isTrue } from "../http/filters.ts";
import { isSet, jsonLines, ok, type Routes } from "../http/handler.ts";
import { emit } from "../model/events.ts";
import { askRegistry, findImage, getImage, removeImage, storeImage, tagImage } from "../model/images.ts";
import { parseReference } from "../model/reference.ts";
import { Refusal } from "../model/refusal.ts";
import { formatTime, type Image, shortId } from "../model/world.ts";

const MANIFEST_UNKNOWN = "manifest unknown: manifest unknown";

/** An image with neither tag nor digest gets placeholders, and one that lacks only one of them gets null. */
export function listImage({ id, createdAt, config, tags, digests, size }: Image) {
  const isNameless = tags.length + digests.length === 0;
  const orNull = (names: string[]) => (names.length > 0 ? names : null);
  return {
    Containers: -1,
    Created: Math.floor(createdAt / 1000),
    Id: id,
    Labels: config.Labels,
    ParentId: "",
    RepoDigests: isNameless ? ["<none>@<none>"] : orNull(digests),
    RepoTags: isNameless ? ["<none>:<none>"] : orNull(tags),
    SharedSize: -1,
    Size: size,
    VirtualSize: size,
  };
}

/** The parameter `tag` replaces a tag in the name, and may hold a digest. */
function readReference(name: string | null, tag: string | null) {
  const reference = parseReference(name ?? "");
  return tag ? parseReference(`${reference.repository}${tag.includes(":") ? "@" : ":"}${tag}`) : reference;
}

export const imageRoutes: Routes = {
  "GET /images/json"({ world, query }) {
    const images = applyFilters(world.state.images, query, ({ config }) => config.Labels, {
      dangling: ({ tags }, value) => (tags.length === 0) === isTrue(value),
      reference: ({ tags }, value) =>
        tags.some((tag) => [tag, parseReference(tag).repository].includes(value)),
    });
    return ok(images.toSorted((a, b) => b.createdAt - a.createdAt).map(listImage));
  },

  "GET /images/{name}/json"({ world, name }) {
    const image = findImage(world, name);
    if (!image) throw new Refusal(404, `no such image: ${name}: No such image: ${parseReference(name).full}`);
    return ok({
      Id: image.id,
      RepoTags: image.tags,
      RepoDigests: image.digests,
      Parent: "",
      Created: formatTime(image.createdAt),
      Config: image.config,
      Architecture: "amd64",
      Os: "linux",
      Size: image.size,
      VirtualSize: image.size,
      RootFS: { Type: "layers", Layers: [image.digest] },
    });
  },

  "POST /images/create"({ world, query }) {
    const reference = readReference(query.get("fromImage"), query.get("tag"));
    const { full, repository, tag } = reference;
    const manifest = askRegistry(world, reference);
    if (!manifest) throw new Refusal(404, `manifest for ${full} not found: ${MANIFEST_UNKNOWN}`);
    const isCurrent = findImage(world, full)?.id === manifest.id;
    const layer = (status: string) => ({ status, progressDetail: {}, id: shortId(manifest.digest) });
    const path = repository.replace(/^[^/]*[.:][^/]*\//, "");
    const first = {
      status: `Pulling from ${repository.includes("/") ? path : `library/${path}`}`,
      id: tag ?? full,
    };
    const { pullError: message } = manifest;
    if (message && !isCurrent)
      return jsonLines(
        [first, layer("Pulling fs layer"), { errorDetail: { message }, error: message }],
        "\r\n",
      );

    storeImage(world, reference, manifest);
    emit(world, "image", "pull", full, { name: repository });
    const layers = isCurrent ? [] : [layer("Pulling fs layer"), layer("Pull complete")];
    const status = `Status: ${isCurrent ? "Image is up to date" : "Downloaded newer image"} for ${full}`;
    return jsonLines([first, ...layers, { status: `Digest: ${manifest.digest}` }, { status }], "\r\n");
  },

  "POST /images/{name}/tag"({ world, name, query }) {
    const image = getImage(world, name);
    const { full, tag } = readReference(query.get("repo"), query.get("tag"));
    if (!tag) throw new Refusal(500, "refusing to create a tag with a digest reference");
    tagImage(world, image, full);
    emit(world, "image", "tag", image.id, { name: full });
    return { status: 201 };
  },

  "DELETE /images/{name}": ({ world, name, query }) => ok(removeImage(world, name, isSet(query, "force"))),

  "GET /distribution/{name}/json"({ world, name }) {
    const manifest = askRegistry(world, parseReference(name));
    if (!manifest) throw new Refusal(404, MANIFEST_UNKNOWN);
    const mediaType = "application/vnd.docker.distribution.manifest.v2+json";
    return ok({
      Descriptor: { mediaType, digest: manifest.digest, size: 528 },
      Platforms: [{ architecture: "amd64", os: "linux" }],
    });
  },
};
