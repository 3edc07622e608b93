import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { listRows, type ResourceType } from "../builders/resource-type.ts";
import type { StorageArgs } from "./resource-type.ts";

const FORBIDDEN = /[`|&;<>\\\0\n\r\t]|\$[({]|\/\.\.?(?=\/|$)/;

/** Normalizes the path as Coolify does. An invalid one is refused here, before an update has deleted the old file. */
export function resolveMountPath({ mount_path: given }: StorageArgs) {
  if (typeof given !== "string") return {};
  const path = `/${given.trim()}`.replace(/\/+/g, "/");
  const [forbidden] = FORBIDDEN.exec(path) ?? [];
  if (forbidden === undefined) return { mount_path: path };
  throw new Problem(
    "invalid_arguments",
    `A mount_path cannot hold ${JSON.stringify(forbidden)}. Give a plain, absolute path.`,
  );
}

/** Coolify answers some duplicates with a 500 and stores the others, which Docker then refuses to mount. */
export async function refuseDuplicate(
  context: Context,
  resourceType: ResourceType,
  args: StorageArgs,
  updated?: JsonObject,
) {
  const others = (await listRows(context, resourceType, args)).filter(
    (row) => row.uuid !== updated?.uuid && row.resource_uuid === (updated ?? args).resource_uuid,
  );
  // Coolify prefixes a new volume's name with its owner's uuid.
  const name = updated ? args.name : `${args.resource_uuid ?? args.uuid}-${args.name}`;
  const taken = others.find((row) => row.mount_path === args.mount_path || (name && row.name === name));
  if (!taken) return;
  const field = taken.mount_path === args.mount_path ? "mount_path" : "name";
  throw new Problem(
    "conflict",
    `The storage at ${taken.mount_path} has that ${field}. Choose another, or change that storage instead.`,
  );
}
