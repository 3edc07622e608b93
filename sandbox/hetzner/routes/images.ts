import { deleteRoute, type Kind, protectionRoute, readRoutes, updateRoute } from "../http/collection.ts";
import { historyRoutes } from "../http/history.ts";
import type { Route } from "../http/route.ts";
import { ApiError, invalid } from "../model/errors.ts";
import type { Image } from "../model/rows.ts";
import { allImages } from "../model/server.ts";

const images: Kind<Image> = {
  path: "/images",
  key: "image",
  filters: ["type", "status", "bound_to", "architecture"],
  listed: ({ query }, image) => !image.deprecation || query("include_deprecated").includes("true"),
  rows: allImages,
  render: (_, image) => image,
};

const ownImages: Kind<Image> = {
  ...images,
  rows: ({ project }) => project.images,
  find({ world, project, params }) {
    const isMeant = (image: Image) => String(image.id) === params.id;
    if (world.catalogue.images.some(isMeant))
      throw new ApiError("forbidden", "a public image cannot be changed");
    return project.images.find(isMeant);
  },
};

export const imageRoutes: Route[] = [
  ...readRoutes(images),
  ...historyRoutes(images),
  deleteRoute(ownImages),
  protectionRoute(ownImages, (image) => {
    if (image.type !== "snapshot") throw invalid("delete", "only snapshots can be protected");
  }),
  updateRoute(ownImages, {
    fixedName: true,
    fields: ({ body }, image) => ({
      description: body.string("description", image.description),
      ...(body.has("type") && { type: body.oneOf("type", ["snapshot"]), bound_to: null }),
    }),
  }),
];
