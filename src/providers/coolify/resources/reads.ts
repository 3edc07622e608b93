import * as z from "zod";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import { defineRead, type Operation } from "../../../provider-api/operation.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { idArgument } from "../api/ids.ts";
import { readVersion } from "../api/version.ts";
import { listWorkloads } from "../api/workloads.ts";
import { describeWorkload } from "./workload.ts";

function nounOf({ kind }: ResourceKind): string {
  return kind.replace("coolify_", "");
}

function toRow({ id, name, status, domains, addresses }: Resource): JsonObject {
  return {
    uuid: id,
    name,
    status,
    domains: domains.join(",") || undefined,
    addresses: addresses.join(",") || undefined,
  };
}

/** Drops the unset fields and the copy of the whole server, which make up most of a record. */
function trimRecord(record: JsonObject): JsonObject {
  const entries = Object.entries(record).flatMap(([name, value]) => {
    if (value === null) return [];
    if (!isJsonObject(value)) return [[name, value]];
    return [
      [name, name === "server" ? { uuid: value.uuid, name: value.name, ip: value.ip } : trimRecord(value)],
    ];
  });
  return Object.fromEntries(entries);
}

function listOperation(kind: ResourceKind): Operation {
  const noun = nounOf(kind);
  const route = { id: `coolify.list_${noun}s`, method: "GET", path: `/${noun}s` } as const;
  if (noun === "application") {
    return defineRead({
      ...route,
      summary: "List applications with status and domains, all or by tag",
      args: z.strictObject({ tag: z.string().optional() }),
      run: async (context, { tag }) =>
        (await listWorkloads(context, noun, tag)).map((row) => toRow(describeWorkload(context, noun, row))),
    });
  }
  return defineRead({
    ...route,
    summary:
      noun === "deployment"
        ? "List the deployments that are queued or in progress"
        : `List ${noun}s with their status`,
    args: z.strictObject({}),
    run: async (context) => (await kind.list(context)).map(toRow),
  });
}

/** Search keywords: the fields that people usually want from each record. */
const KEYWORDS: Record<string, string> = {
  application: "git repository branch domain port image",
  database: "connection string url port image",
  service: "domain compose",
  server: "ip reachable",
};

function getOperation(kind: ResourceKind): Operation {
  const noun = nounOf(kind);
  return defineRead({
    id: `coolify.get_${noun}`,
    summary: `Get the record of one ${noun}`,
    keywords: `details settings status health ${KEYWORDS[noun] ?? ""}`,
    method: "GET",
    path: `/${noun}s/{uuid}`,
    args: z.strictObject({ uuid: idArgument(kind.kind) }),
    async run(context, { uuid }) {
      const { full, note } = await kind.read(context, uuid);
      return { ...trimRecord(full), note };
    },
  });
}

const getVersion = defineRead({
  id: "coolify.get_version",
  summary: "Get the version of Coolify",
  method: "GET",
  path: "/version",
  args: z.strictObject({}),
  run: async (context) => ({ version: await readVersion(context) }),
});

export function resourceReads(kinds: ResourceKind[]): Operation[] {
  return [getVersion, ...kinds.flatMap((kind) => [listOperation(kind), getOperation(kind)])];
}
