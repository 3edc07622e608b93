import type { Context } from "../../../catalog/context.ts";
import type { Resource, ResourceKind } from "../../../catalog/resource.ts";
import { Problem } from "../../../core/problem.ts";
import { type Fields, isFields } from "../../../core/result.ts";
import { hasHistory, isAbout, recentActions } from "./actions.ts";
import { type Family, idOfRow, listRows, readRow, resourceOf, stemOf } from "./family.ts";
import { partParameter } from "./given-ids.ts";
import { METRIC_TYPES, summariseMetrics } from "./metrics.ts";

export function kindOf(family: Family): ResourceKind {
  const { kind, describesDomains, columns, control, parent } = family;
  const stem = stemOf(family);

  const history: ResourceKind["history"] = async (context, id, since) => {
    if (parent && !partParameter(family)) throw historyIsShared(context, family, parent, id);
    return (await recentActions(context, family, id))
      .filter((each) => isAbout(family, id, each))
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
      list: `hetzner.list_${family.plural}`,
      read: `hetzner.get_${stem}`,
      history: hasHistory(family) ? `hetzner.list_${stemOf(parent ?? family)}_actions` : undefined,
      metrics: METRIC_TYPES[kind] && `hetzner.get_${kind}_metrics`,
    },
    list: (context) => listEverywhere(context, family),
    byZone:
      parent && describesDomains
        ? { kind: parent.kind, list: (context, zone) => listIn(context, family, zone) }
        : undefined,
    async read(context, given) {
      const row = await readRow(context, family, given);
      const id = idOfRow(family, row, parent && given.slice(0, given.indexOf("/")));
      return { resource: resourceOf(family, { id, row }), full: slim(row) };
    },
    history: hasHistory(family) ? history : undefined,
    metrics: METRIC_TYPES[kind] && ((context, id, since) => summariseMetrics(context, kind, id, since)),
  };
}

/** An Action names its resources by number, which a record set does not have. */
function historyIsShared(context: Context, family: Family, parent: Family, id: string): Problem {
  const whole = context.ref(parent.kind, id.slice(0, id.indexOf("/")));
  return new Problem(
    "unsupported",
    `Hetzner keeps one history for a ${parent.noun}, and does not say which ${family.noun} an Action changed. changes lists what Stackhand did to this one.`,
    {
      next: [
        { tool: "changes", args: { target: context.ref(family.kind, id) } },
        { tool: "get", args: { target: whole, view: "history" } },
      ],
    },
  );
}

/** All of a family without a parent, or what one parent holds of it. */
async function listIn(context: Context, family: Family, parent?: Resource): Promise<Resource[]> {
  if (parent && family.heldBy?.(parent) === false) return [];
  return (await listRows(context, family, parent?.id)).map((held) => resourceOf(family, held));
}

async function listEverywhere(context: Context, family: Family): Promise<Resource[]> {
  if (!family.parent) return listIn(context, family);
  const parents = await context.list(family.parent.kind);
  return (await Promise.all(parents.map((parent) => listIn(context, family, parent)))).flat();
}

/** A row embeds its type with that type's prices in every location, which is most of its size. */
export function slim(row: Fields): Fields {
  const entries = Object.entries(row).map(([name, value]) => {
    if (!name.endsWith("_type") || !isFields(value)) return [name, value];
    const { prices: _prices, locations: _locations, ...type } = value;
    return [name, type];
  });
  return Object.fromEntries(entries);
}
