import * as z from "zod";
import { defineRead, type Operation } from "../../catalog/operation.ts";
import { argsOf, requestOf } from "../../catalog/routes.ts";
import { type Fields, isFields } from "../../core/result.ts";
import { hasHistory } from "./api/actions.ts";
import { type Family, stemOf } from "./api/family.ts";
import { slim } from "./api/kinds.ts";
import { fetchAll, listKeyOf, routeOf } from "./api/requests.ts";
import { argsWithIds } from "./writes/definition.ts";

const anyObject = z.record(z.string(), z.unknown());

interface Reading {
  keywords?: string;
  /** The family whose id its path starts with. */
  of?: Family;
}

/** Gives what upstream gives, less the envelope. A list comes whole, unless a `page` is asked for. */
export function read(id: string, summary: string, { keywords, of }: Reading = {}): Operation {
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
      const args = route.params?.rr_name ? (of?.locate?.(given) ?? given) : given;
      if (route.query?.page && args.page === undefined && !isHistory) {
        return (await fetchAll(context, route, args, anyObject)).map(slim);
      }
      // A history has no end, so it starts with its newest page.
      const defaults = isHistory ? { sort: ["id:desc"], per_page: 50 } : {};
      return unwrap(await context.http.json(requestOf(route, { ...defaults, ...args }), anyObject));
    },
  });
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
    read(`get_${stem}`, `Show one ${noun} in full`, { keywords, of: family }),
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
