import * as z from "zod";
import { hasReason } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { requestOf } from "../../../provider-kit/routes.ts";
import { needsVersion } from "../api/version.ts";
import { bodyArguments, callRoute, type RouteKey, routeOf } from "../builders/request.ts";

/** Sends a POST to a route that accepts only GET before 4.2. The GET is sent only if Coolify has no such POST route. */
export async function postOrGet(context: Context, route: RouteKey, args: JsonObject): Promise<null> {
  const post = callRoute(context, { route }, args, z.unknown());
  const options = Object.entries(bodyArguments(route, args)).flatMap(([name, value]) => (value ? name : []));
  try {
    await (options.length > 0 ? needsVersion("4.2.0", `${route} with ${options.join(", ")}`, post) : post);
  } catch (error) {
    // The GET would silently ignore the options.
    if (!hasReason(error, "unsupported") || options.length > 0) throw error;
    const { path, params } = requestOf(routeOf(route), args);
    await context.http.send({ method: "GET", path, params, mutates: true });
  }
  return null;
}
