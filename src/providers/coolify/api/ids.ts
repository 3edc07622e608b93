import * as z from "zod";
import { Problem } from "../../../core/problem.ts";

/** Words that Coolify's router reads as part of a route where an id could stand. */
const ROUTE_WORDS = new Set(
  `applications bulk current dockercompose dockerfile dockerimage envs environments hetzner import
   private-deploy-key private-github-app public`.split(/\s+/),
);

/** An argument that holds the id of a resource of this kind; callers may also pass its ref or name. */
export function idArgument(kind: string) {
  return z.string().min(1).meta({ kind });
}

/** Every id passes here before it enters a request. A comma, for one, would name two resources to `/deploy`. */
export function checkedId(kind: string, id: string): string {
  if (/^[\w-]{1,255}$/.test(id) && !ROUTE_WORDS.has(id)) return id;
  throw new Problem(
    "not_found",
    `No ${kind} can have the id ${JSON.stringify(id.slice(0, 80))}. Use find to look up its ref.`,
  );
}
