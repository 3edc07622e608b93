import * as z from "zod";
import { isJsonObject, type JsonObject } from "../../core/result.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineRead, type Operation } from "../../provider-api/operation.ts";
import { argsOf, type Route, requestOf } from "../../provider-kit/routes.ts";
import { hasHistory } from "./api/actions.ts";
import { relativeName } from "./api/dns-names.ts";
import { withPartId } from "./api/given-ids.ts";
import { slim } from "./api/kinds.ts";
import { fetchAll, listKeyOf, routeOf } from "./api/requests.ts";
import { type ResourceType, stemOf } from "./api/resource-type.ts";
import { argsWithIds } from "./builders/definition.ts";

const anyObject = z.record(z.string(), z.unknown());

interface Reading {
  keywords?: string;
  /** The family whose id its path starts with. */
  of?: ResourceType;
  /** Shortens each row of a whole list. */
  brief?(row: JsonObject): JsonObject;
}

/** Gives what upstream gives, less the envelope. A list comes whole, unless a `page` is asked for. */
export function read(id: string, summary: string, { keywords, of, brief = slim }: Reading = {}): Operation {
  const route = routeOf(id);
  const isHistory = listKeyOf(route) === "actions";
  return defineRead({
    id: `hetzner.${id}`,
    summary,
    keywords,
    method: "GET",
    path: route.path,
    args: of ? argsWithIds(of, route) : argsOf(route),
    async run(context, given) {
      const args = of ? await locate(context, of, route, given) : given;
      if (route.query?.page && args.page === undefined && !isHistory) {
        return (await fetchAll(context, route, args, anyObject)).map(brief);
      }
      // A history has no end, so it starts with its newest page.
      const defaults = isHistory ? { sort: ["id:desc"], per_page: 50 } : {};
      return unwrap(await context.http.json(requestOf(route, { ...defaults, ...args }), anyObject));
    },
  });
}

/** Record names may be given in full, in the path or as a filter, and the parts of a Storage Box by name. */
function locate(
  context: Context,
  resourceType: ResourceType,
  route: Route,
  args: JsonObject,
): JsonObject | Promise<JsonObject> {
  if (resourceType.kind !== "rrset") return withPartId(context, resourceType, args);
  if (route.params?.rr_name) return resourceType.locate?.(args) ?? args;
  return args.name ? { ...args, name: relativeName(String(args.name), String(args.id_or_name)) } : args;
}

function unwrap({ meta: _, ...members }: JsonObject): unknown {
  const [value] = Object.values(members);
  const slimmed = (item: unknown) => (isJsonObject(item) ? slim(item) : item);
  return Array.isArray(value) ? value.map(slimmed) : slimmed(value);
}

/** The reads that every family has. `about` says what such a resource is. */
export function familyReads(resourceType: ResourceType, about: string, keywords = ""): Operation[] {
  const { noun, plural } = resourceType;
  const stem = stemOf(resourceType);
  const reads = [
    read(`list_${plural}`, `List ${about}`, { keywords, of: resourceType.parent && resourceType }),
    read(`get_${stem}`, `Show one ${noun} in full`, { keywords: `${keywords} ${about}`, of: resourceType }),
  ];
  if (resourceType.parent || !hasHistory(resourceType)) return reads;
  return [
    ...reads,
    read(`list_${stem}_actions`, `List the Actions on one ${noun}, newest first`, {
      keywords: "history",
      of: resourceType,
    }),
    read(`get_${stem}_action`, `Show an Action by its id and its ${noun} (deprecated)`, { of: resourceType }),
    read(`list_${plural}_actions`, `List the Actions on every ${noun}, newest first`),
    read(`get_${plural}_action`, `Show an Action on any ${noun} by its id`),
  ];
}
