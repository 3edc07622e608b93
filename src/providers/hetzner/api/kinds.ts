import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { hasHistory, isAbout, recentActions } from "./actions.ts";
import { partParameter } from "./given-ids.ts";
import { METRIC_TYPES, summariseMetrics } from "./metrics.ts";
import { idOfRow, listRows, type ResourceType, readRow, resourceOf, stemOf } from "./resource-type.ts";

export function kindOf(resourceType: ResourceType): ResourceKind {
  const { kind, describesDomains, columns, control, parent } = resourceType;
  const stem = stemOf(resourceType);

  const history: ResourceKind["history"] = async (context, id, since) => {
    if (parent && !partParameter(resourceType)) throw historyIsShared(context, resourceType, parent, id);
    return (await recentActions(context, resourceType, id))
      .filter((each) => isAbout(resourceType, id, each))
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
    list: (context) => listEverywhere(context, resourceType),
    byZone:
      parent && describesDomains
        ? { kind: parent.kind, list: (context, zone) => listIn(context, resourceType, zone) }
        : undefined,
    async read(context, given) {
      const row = await readRow(context, resourceType, given);
      const id = idOfRow(resourceType, row, parent && given.slice(0, given.indexOf("/")));
      return { resource: resourceOf(resourceType, { id, row }), full: slim(row) };
    },
    history: hasHistory(resourceType) ? history : undefined,
    metrics: METRIC_TYPES[kind] && ((context, id, since) => summariseMetrics(context, kind, id, since)),
  };
}

/** An Action names its resources by number, which a record set does not have. */
function historyIsShared(
  context: Context,
  resourceType: ResourceType,
  parent: ResourceType,
  id: string,
): Problem {
  const whole = context.ref(parent.kind, id.slice(0, id.indexOf("/")));
  return new Problem(
    "unsupported",
    `Hetzner keeps one history for a ${parent.noun}, and does not say which ${resourceType.noun} an Action changed. changes lists what Stackhand did to this one.`,
    {
      next: [
        { tool: "changes", args: { target: context.ref(resourceType.kind, id) } },
        { tool: "get", args: { target: whole, view: "history" } },
      ],
    },
  );
}

/** All of a family without a parent, or what one parent holds of it. */
async function listIn(context: Context, resourceType: ResourceType, parent?: Resource): Promise<Resource[]> {
  if (parent && resourceType.heldBy?.(parent) === false) return [];
  return (await listRows(context, resourceType, parent?.id)).map((held) => resourceOf(resourceType, held));
}

async function listEverywhere(context: Context, resourceType: ResourceType): Promise<Resource[]> {
  if (!resourceType.parent) return listIn(context, resourceType);
  const parents = await context.list(resourceType.parent.kind);
  return (await Promise.all(parents.map((parent) => listIn(context, resourceType, parent)))).flat();
}

/** A row embeds its type with that type's prices in every location, which is most of its size. */
export function slim(row: JsonObject): JsonObject {
  const entries = Object.entries(row).map(([name, value]) => {
    if (!name.endsWith("_type") || !isJsonObject(value)) return [name, value];
    const { prices: _prices, locations: _locations, ...type } = value;
    return [name, type];
  });
  return Object.fromEntries(entries);
}
