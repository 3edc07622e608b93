import type { Container } from "../../../provider-api/container-host.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { type ImageRow, inspectImage, listImages } from "../api/images.ts";
import { parseTime, shortId, sortByName } from "../api/schema.ts";
import { maskLabels } from "../api/secrets.ts";
import { formatTime, linksTo, toMb, unlessEmpty } from "./format.ts";
import { toFullRecord } from "./full-record.ts";
import { findUsers, usageStatus, withPermittedLinks } from "./usage.ts";

const imageOf = ({ imageId }: Container) => [shortId(imageId)];

/** The id is the image's own, since a tag can move to another image. */
function describeImage(image: ImageRow, users: Container[]): Resource {
  const id = shortId(image.Id);
  const [tag, ...otherTags] = image.RepoTags;
  return {
    kind: "docker_image",
    id,
    name: tag ?? image.RepoDigests[0]?.split("@")[0] ?? id,
    status: tag ? usageStatus(users) : `${usageStatus(users)}:dangling`,
    domains: [],
    addresses: [],
    labels: maskLabels(image.Labels),
    links: linksTo(users),
    details: {
      other_tags: unlessEmpty(otherTags),
      size_mb: toMb(image.Size),
      containers: users.length,
      created: formatTime(image.Created * 1000),
    },
  };
}

export const images: ResourceKind = {
  kind: "docker_image",
  secondary: true,
  columns: ["name", "status", "size_mb", "created"],
  operations: { list: "docker.list_images", read: "docker.get_image" },
  async list(context) {
    const [all, usersOf] = await Promise.all([listImages(context), findUsers(context, imageOf)]);
    return sortByName(all.map((image) => describeImage(image, usersOf(shortId(image.Id)))));
  },
  async read(context, id) {
    const [image, usersOf] = await Promise.all([inspectImage(context, id), findUsers(context, imageOf)]);
    const row = {
      ...image,
      Created: (parseTime(image.Created) ?? 0) / 1000,
      Labels: image.Config?.Labels ?? {},
    };
    const listed = describeImage(row, usersOf(shortId(image.Id)));
    const platform = [image.Os, image.Architecture].filter(Boolean).join("/");
    const details = { ...listed.details, platform, digests: unlessEmpty(image.RepoDigests) };
    return { resource: withPermittedLinks(context, { ...listed, details }), full: toFullRecord(image) };
  },
};
