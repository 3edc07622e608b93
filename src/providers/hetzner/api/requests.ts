import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { type Route, requestOf, routeTable } from "../../../provider-kit/routes.ts";
import table from "../routes.json" with { type: "json" };

/** Hetzner's operation id in its OpenAPI files. */
export type RouteName = keyof typeof table;

/** Looks up a route whose name is computed at run time or read from the journal. */
export const dynamicRoute = routeTable(table);

export const routeOf: (name: RouteName) => Route = dynamicRoute;

const MAX_PAGES = 200;

const paged = z.object({
  meta: z
    .object({
      pagination: z.object({ next_page: z.int().nullish(), last_page: z.int().nullish() }).nullish(),
    })
    .nullish(),
});

/** Fetches a reply and unwraps its member `key`, as in `{"server": {…}}`. */
export async function fetchMember<Value>(
  context: Context,
  route: Route,
  args: JsonObject,
  key: string,
  shape: z.ZodType<Value>,
): Promise<Value> {
  return (await fetchPage(context, route, args, key, shape)).value;
}

async function fetchPage<Value>(
  context: Context,
  route: Route,
  args: JsonObject,
  key: string,
  shape: z.ZodType<Value>,
) {
  const reply = z
    .record(z.string(), z.unknown())
    .transform((body): unknown => ({ meta: body.meta, value: body[key] }))
    .pipe(paged.extend({ value: shape }));
  return context.http.json(requestOf(route, args), reply);
}

/** Fetches every page of a list. The pages after the first are fetched in parallel. */
export async function fetchAll<Row>(
  context: Context,
  route: Route,
  args: JsonObject,
  shape: z.ZodType<Row>,
): Promise<Row[]> {
  const key = listKeyOf(route);
  // Without an order, a row can move between pages.
  const sort = JSON.stringify(route.query?.sort ?? "").includes('"id:asc"') ? ["id:asc"] : undefined;
  const query = { sort, per_page: key === "rrsets" ? 100 : 50, ...args };
  const fetch = (page: number) => fetchPage(context, route, { ...query, page }, key, z.array(shape));

  const pages = [await fetch(1)];
  for (;;) {
    const { next_page: next, last_page: last } = pages.at(-1)?.meta?.pagination ?? {};
    if (!next) return pages.flatMap(({ value }) => value);
    const count = Math.max(next, last ?? next) - next + 1;
    if (pages.length + count > MAX_PAGES) {
      throw new Problem("too_large", `This list has more than ${MAX_PAGES} pages. Narrow it with a filter.`);
    }
    pages.push(...(await Promise.all(Array.from({ length: count }, (_, index) => fetch(next + index)))));
  }
}

/** The reply's member that holds a list is named after the last segment of the path. */
export function listKeyOf({ path }: Route): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
