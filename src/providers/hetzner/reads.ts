import * as z from "zod";
import type { Context } from "../../catalog/context.ts";
import { defineRead, type Operation } from "../../catalog/operation.ts";
import { argsOf, type Route, requestOf } from "../../catalog/routes.ts";
import { type Fields, isFields } from "../../core/result.ts";
import { hasHistory } from "./api/actions.ts";
import { type Family, stemOf } from "./api/family.ts";
import { withPartId } from "./api/given-ids.ts";
import { slim } from "./api/kinds.ts";
import { fetchAll, listKeyOf, routeOf } from "./api/requests.ts";
import { relativeName } from "./dns/names.ts";
import { argsWithIds } from "./writes/definition.ts";

const anyObject = z.record(z.string(), z.unknown());

interface Reading {
  keywords?: string;
  /** The family whose id its path starts with. */
  of?: Family;
  /** Shortens each row of a whole list. */
  brief?(row: Fields): Fields;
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
function locate(context: Context, family: Family, route: Route, args: Fields): Fields | Promise<Fields> {
  if (family.kind !== "rrset") return withPartId(context, family, args);
  if (route.params?.rr_name) return family.locate?.(args) ?? args;
  return args.name ? { ...args, name: relativeName(String(args.name), String(args.id_or_name)) } : args;
}

function unwrap({ meta: _, ...members }: Fields): unknown {
  const [value] = Object.values(members);
  const slimmed = (item: unknown) => (isFields(item) ? slim(item) : item);
  return Array.isArray(value) ? value.map(slimmed) : slimmed(value);
}

/** The reads that every family has. `about` says what such a resource is. */
export function familyReads(family: Family, about: string, keywords = ""): Operation[] {
  const { noun, plural } = family;
  const stem = stemOf(family);
  const reads = [
    read(`list_${plural}`, `List ${about}`, { keywords, of: family.parent && family }),
    read(`get_${stem}`, `Show one ${noun} in full`, { keywords: `${keywords} ${about}`, of: family }),
  ];
  if (family.parent || !hasHistory(family)) return reads;
  return [
    ...reads,
    read(`list_${stem}_actions`, `List the Actions on one ${noun}, newest first`, {
      keywords: "history",
      of: family,
    }),
    read(`get_${stem}_action`, `Show an Action by its id and its ${noun} (deprecated)`, { of: family }),
    read(`list_${plural}_actions`, `List the Actions on every ${noun}, newest first`),
    read(`get_${plural}_action`, `Show an Action on any ${noun} by its id`),
  ];
}
