import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { listOf } from "./shapes.ts";
import { needsVersion } from "./version.ts";
import { listWorkloads, type Workload, type WorkloadKind, workloadPath } from "./workloads.ts";

/** The most resources to read with one request each. Coolify allows 200 requests a minute. */
export const MAX_ASKED_ONE_BY_ONE = 25;

const tags = listOf(z.object({ name: z.string() }));

/** Coolify keeps tags in lower case. */
export const asStoredTag = (name: unknown) => String(name).trim().toLowerCase();

export async function readTags({ http }: Context, kind: WorkloadKind, uuid: string): Promise<string[]> {
  const request = http.json({ method: "GET", ...workloadPath(kind, uuid, "/tags") }, tags);
  return (await needsVersion("4.2.0", `the tags of a ${kind}`, request)).map(({ name }) => name);
}

/**
 * Lists the workloads that have a tag. Only applications can be filtered by tag, so the tags of other workloads are
 * read one by one. Throws `unsupported` if there are too many.
 */
export async function listTagged(context: Context, kind: WorkloadKind, tag: string): Promise<Workload[]> {
  if (kind === "application") return listWorkloads(context, kind, tag);
  const all = await listWorkloads(context, kind);
  if (all.length > MAX_ASKED_ONE_BY_ONE) {
    throw new Problem(
      "unsupported",
      `Coolify needs a request for the tags of each ${kind}, and there are too many to read them all.`,
    );
  }
  const tagged: Workload[] = [];
  for (const row of all) {
    if ((await readTags(context, kind, row.uuid)).includes(tag)) tagged.push(row);
  }
  return tagged;
}
