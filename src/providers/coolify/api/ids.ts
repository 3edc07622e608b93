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

/** Validates an id before it goes into a request. With a comma, for example, `/deploy` would deploy two resources. */
export function checkedId(kind: string, id: string): string {
  if (/^[\w-]{1,255}$/.test(id) && !ROUTE_WORDS.has(id)) return id;
  throw new Problem(
    "not_found",
    `No ${kind} can have the id ${JSON.stringify(id.slice(0, 80))}. Use find to look up its ref.`,
  );
}
