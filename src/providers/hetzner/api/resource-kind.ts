import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { hasHistory, isActionAbout, listRecentActions } from "./actions.ts";
import { childIdParameter } from "./child-ids.ts";
import { METRIC_TYPES, summariseMetrics } from "./metrics.ts";
import {
  idFromRow,
  listRows,
  parentIdOf,
  type ResourceType,
  readRow,
  stemOf,
  toResource,
} from "./resource-type.ts";

export function toResourceKind(resourceType: ResourceType): ResourceKind {
  const { kind, describesDomains, columns, control, parent } = resourceType;
  const stem = stemOf(resourceType);

  const history: ResourceKind["history"] = async (context, id, since) => {
    if (parent && !childIdParameter(resourceType)) throw noHistoryProblem(context, resourceType, parent, id);
    return (await listRecentActions(context, resourceType, id))
      .filter((each) => isActionAbout(resourceType, id, each))
      .filter(({ started }) => !since || Date.parse(started ?? "") >= since.getTime())
      .map(({ error, progress, resources: _, ...rest }) => ({
        ...rest,
        progress: rest.status === "running" ? progress : undefined,
        error: error ? `${error.message} (${error.code})` : undefined,
      }));
  };

  return {
    kind,
    describesDomains,
    columns,
    control,
    operations: {
      list: `hetzner.list_${resourceType.plural}`,
      read: `hetzner.get_${stem}`,
      history: hasHistory(resourceType)
        ? `hetzner.list_${stemOf(parent ?? resourceType)}_actions`
        : undefined,
      metrics: METRIC_TYPES[kind] && `hetzner.get_${kind}_metrics`,
    },
    list: (context) => listAcrossParents(context, resourceType),
    byZone:
      parent && describesDomains
        ? { kind: parent.kind, list: (context, zone) => listResources(context, resourceType, zone) }
        : undefined,
    async read(context, given) {
      const row = await readRow(context, resourceType, given);
      const id = idFromRow(resourceType, row, parent && parentIdOf(given));
      return { resource: toResource(resourceType, { id, row }), full: omitTypePrices(row) };
    },
    history: hasHistory(resourceType) ? history : undefined,
    metrics: METRIC_TYPES[kind] && ((context, id, since) => summariseMetrics(context, kind, id, since)),
  };
}

/** A record set has no history, since an Action names its resources by numeric id and a record set has none. */
function noHistoryProblem(
  context: Context,
  resourceType: ResourceType,
  parent: ResourceType,
  id: string,
): Problem {
  const parentRef = context.ref(parent.kind, parentIdOf(id));
  return new Problem(
    "unsupported",
    `Hetzner keeps one history for a ${parent.noun}, and does not say which ${resourceType.noun} an Action changed. The changes tool lists Stackhand's own writes to it.`,
    {
      next: [
        { tool: "changes", args: { target: context.ref(resourceType.kind, id) } },
        { tool: "get", args: { target: parentRef, view: "history" } },
      ],
    },
  );
}

/** Lists the resources of a top-level type, or the children of one parent. */
async function listResources(
  context: Context,
  resourceType: ResourceType,
  parent?: Resource,
): Promise<Resource[]> {
  if (parent && resourceType.mayExistIn?.(parent) === false) return [];
  return (await listRows(context, resourceType, parent?.id)).map((each) => toResource(resourceType, each));
}

async function listAcrossParents(context: Context, resourceType: ResourceType): Promise<Resource[]> {
  if (!resourceType.parent) return listResources(context, resourceType);
  const parents = await context.list(resourceType.parent.kind);
  return (await Promise.all(parents.map((parent) => listResources(context, resourceType, parent)))).flat();
}

/** Drops the prices and locations from a row's `server_type` or similar member. They are most of the row's size. */
export function omitTypePrices(row: JsonObject): JsonObject {
  const entries = Object.entries(row).map(([name, value]) => {
    if (!name.endsWith("_type") || !isJsonObject(value)) return [name, value];
    const { prices: _prices, locations: _locations, ...type } = value;
    return [name, type];
  });
  return Object.fromEntries(entries);
}
