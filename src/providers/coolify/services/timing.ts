import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { longVolumesOf, servicesIn } from "../api/compose-yaml.ts";
import { rowsIn } from "../builders/request.ts";
import { listRows } from "../builders/resource-type.ts";
import { requireEffect, sameTiming, type TableFor, type Timing } from "../builders/timing.ts";
import { storageType } from "../storages/resource-type.ts";
import { readOwner } from "../workloads/resource-type.ts";
import type { ServiceArgs } from "./urls.ts";

/** A container that declares one of these variables gets a generated domain whenever it has none. */
function withoutDomain(compose: unknown, name: unknown): Timing {
  const environment = JSON.stringify(servicesIn(compose)?.[String(name)]?.environment ?? "");
  const declared = /"(SERVICE_(?:URL|FQDN)_\w+)/.exec(environment)?.[1];
  return declared
    ? {
        never: `Coolify generates a domain for "${name}" again at each start. Take ${declared} out of the compose file first.`,
      }
    : "deployment";
}

/** Coolify routes these images by variables of their own, whatever domain their container has. */
const ROUTED_BY_VARIABLES: [image: RegExp, variables: string][] = [
  [
    /^(quay\.io\/minio|minio|(ghcr\.io\/)?coollabsio)\/minio(:|$)/,
    "MINIO_SERVER_URL and MINIO_BROWSER_REDIRECT_URL",
  ],
  [/^svhd\/logto(:|$)/, "LOGTO_ENDPOINT and LOGTO_ADMIN_ENDPOINT"],
  [/^dxflrs\/garage(:|$)/, "GARAGE_S3_API_URL, GARAGE_WEB_URL and GARAGE_ADMIN_URL"],
];

function withDomain(image: unknown): Timing {
  const [, variables] = ROUTED_BY_VARIABLES.find(([pattern]) => pattern.test(String(image))) ?? [];
  return variables
    ? { never: `Coolify routes ${image} by the variables ${variables}. Set those.` }
    : "deployment";
}

export const serviceTiming: TableFor<"PATCH /services/{uuid}", "instant_deploy" | "force_domain_override"> = {
  ...sameTiming("now", "name", "description"),
  ...sameTiming(
    "deployment",
    "docker_compose_raw",
    "connect_to_docker_network",
    "is_container_label_escape_enabled",
  ),
  urls({ row }) {
    const imageOf = (name: unknown) =>
      servicesIn(row.docker_compose_raw)?.[String(name)]?.image ??
      rowsIn(row.applications).find((container) => container.name === name)?.image;
    const timings = rowsIn(row.urls).map(({ name, url }) =>
      url ? withDomain(imageOf(name)) : withoutDomain(row.docker_compose_raw, name),
    );
    return timings.find((timing) => timing !== "deployment") ?? "deployment";
  },
};

const containerTiming = {
  ...sameTiming("now", "human_name", "description", "exclude_from_status"),
  ...sameTiming("deployment", "image", "is_log_drain_enabled"),
};

export const serviceApplicationTiming: TableFor<"PATCH /services/{uuid}/applications/{app_uuid}"> = {
  ...containerTiming,
  ...sameTiming("deployment", "noindex_domains", "is_stripprefix_enabled"),
  url: async ({ context, row, args }) =>
    args.url
      ? withDomain(row.image)
      : withoutDomain((await readOwner(context, "service", args)).docker_compose_raw, row.name),
  is_gzip_enabled: ({ row }) =>
    row.is_gzip_enabled && String(row.image).includes("pocketbase")
      ? { never: "Coolify turns it off again for PocketBase, whose realtime connections it would break." }
      : "deployment",
};

export const serviceDatabaseTiming: TableFor<"PATCH /services/{uuid}/databases/{database_uuid}"> = {
  ...containerTiming,
  is_public: "now",
  // Deploying a service leaves the proxy of its database alone.
  ...sameTiming(
    ({ row, stored }) =>
      row.is_public && stored.is_public
        ? {
            never:
              "Coolify creates the proxy only when is_public is turned on. Turn it off, then on with the new value.",
          }
        : "now",
    "public_port",
    "public_port_timeout",
  ),
};

/**
 * Whether the compose file adds a mounted file. Coolify ignores a file's `content` if the service already has a storage
 * at that path, so different content is refused.
 */
export async function bringsNewFiles(
  context: Context,
  service: JsonObject,
  args: ServiceArgs,
): Promise<boolean> {
  const containers = [...rowsIn(service.applications), ...rowsIn(service.databases)];
  const files = Object.entries(servicesIn(args.docker_compose_raw) ?? {}).flatMap(([name, definition]) => {
    const owner = containers.find((container) => container.name === name)?.uuid;
    return longVolumesOf(definition).flatMap(({ target, content }) =>
      content ? [{ owner, target, content }] : [],
    );
  });
  if (files.length === 0) return false;
  const storages = await listRows(context, storageType("service"), { uuid: service.uuid });
  const pairs = files.map((file) => ({
    ...file,
    stored: storages.find(
      ({ resource_uuid, mount_path }) => resource_uuid === file.owner && mount_path === file.target,
    ),
  }));
  const ignored = pairs.find(
    ({ stored, content }) => stored && String(stored.content).trim() !== String(content).trim(),
  );
  if (ignored && !args.as_given) {
    const never =
      "Coolify keeps the file that it has. Leave the content out, or first delete the file with coolify.delete_service_storage.";
    requireEffect({ [`The content for ${ignored.target}`]: { never } });
  }
  return pairs.some(({ stored }) => !stored);
}
