import * as z from "zod";
import { Problem } from "../core/problem.ts";
import { runRead } from "../engine/queries/run-read.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../engine/runtime/connection-handle.ts";
import { callTo, readCall } from "../provider-api/call.ts";
import type { Resource } from "../provider-api/resource.ts";

const DIRECTIONS = new Map([
  ["bigger", 1],
  ["larger", 1],
  ["smaller", -1],
]);

const serverTypes = z.array(
  z.object({ name: z.string(), cores: z.number(), memory: z.number(), available_in: z.array(z.string()) }),
);

/** The letters of a type's name, such as `cpx`. A line has one architecture and one kind of CPU. */
const lineOf = (type: string) => type.replace(/\d+$/, "");

/** Turns "bigger" or "smaller" into the next type of the server's line that its location has. A type's name is kept. */
export async function resolveServerType(
  scope: CallScope,
  handle: ConnectionHandle,
  { name, details }: Resource,
  wanted: string,
): Promise<string> {
  const direction = DIRECTIONS.get(wanted);
  if (!direction) return wanted;
  const listing = callTo("hetzner.list_server_types", {});
  const line = lineOf(String(details.type));
  const [next] = serverTypes
    .parse(await runRead(scope, handle, listing))
    .filter((type) => lineOf(type.name) === line && type.available_in.includes(String(details.location)))
    .map((type) => ({
      name: type.name,
      memory: direction * (type.memory - Number(details.memory_gb)),
      cores: direction * (type.cores - Number(details.cores)),
    }))
    .filter(({ memory, cores }) => memory >= 0 && cores >= 0 && memory + cores > 0)
    .sort((a, b) => a.memory - b.memory || a.cores - b.cores || b.name.localeCompare(a.name));
  if (next) return next.name;
  throw new Problem(
    "conflict",
    `${name} is a ${details.type}, and ${details.location} has no ${wanted} ${line} type. Name a type of another line.`,
    { next: [readCall(listing)] },
  );
}
