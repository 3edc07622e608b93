import { z } from "zod";
import { applyFilters, isTrue, matchesPattern } from "../http/filters.ts";
import { NO_CONTENT, ok, parseBody, type Routes } from "../http/handler.ts";
import { labels } from "../model/config.ts";
import { ensureVolume, getVolume, removeVolume, usersOfVolume, volumePath } from "../model/volumes.ts";
import type { Volume } from "../model/world.ts";

const createRequest = z.object({ Name: z.string().optional(), Labels: labels.nullable().default(null) });

/** Only `/system/df` tells a volume's size and whether it is used. */
export function showVolume({ name, createdAt, labels }: Volume) {
  return {
    CreatedAt: new Date(createdAt).toISOString().replace(/\.\d+/, ""),
    Driver: "local",
    Labels: labels,
    Mountpoint: volumePath(name),
    Name: name,
    Options: null,
    Scope: "local",
  };
}

export const volumeRoutes: Routes = {
  "GET /volumes"({ world, query }) {
    const volumes = applyFilters(world.state.volumes, query, (volume) => volume.labels, {
      name: ({ name }, value) => matchesPattern(name, value),
      driver: (_, value) => value === "local",
      dangling: ({ name }, value) => (usersOfVolume(world, name).length === 0) === isTrue(value),
    });
    return ok({ Volumes: volumes.map(showVolume), Warnings: null });
  },

  "GET /volumes/{name}": ({ world, name }) => ok(showVolume(getVolume(world, name))),

  "POST /volumes/create"({ world, body }) {
    const { Name, Labels } = parseBody(createRequest, body);
    return {
      status: 201,
      body: showVolume(ensureVolume(world, Name || world.random.hex(64), { labels: Labels })),
    };
  },

  "DELETE /volumes/{name}"({ world, name }) {
    removeVolume(world, name);
    return NO_CONTENT;
  },
};
