import * as z from "zod";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { storedContainers } from "../../../provider-kit/containers/witness.ts";
import { readContainersBefore } from "../api/containers.ts";
import { readHistory } from "../api/deployments.ts";
import { isUp, stateOf } from "../api/status.ts";
import { listTagged, MAX_ASKED_ONE_BY_ONE } from "../api/tags.ts";
import { ifReadable } from "../api/tolerate.ts";
import { dropEmpty } from "../builders/definition.ts";
import { hasRollingUpdates } from "../lifecycle/transition.ts";
import { loadedFileErrors } from "../workloads/rewriting.ts";

/** The resources that have a tag. */
export const storedTagged = z.object({
  applications: z.array(
    z.object({
      uuid: z.string(),
      name: z.string(),
      /** The row number of the newest deployment. Missing if the tag has too many applications to read each. */
      newest: z.number().optional(),
      /** A deployment takes the application down. */
      interrupted: z.boolean().optional(),
      /** The reasons why Coolify would break the application's compose file. */
      faults: z.array(z.string()).optional(),
    }),
  ),
  /** Missing if Coolify cannot list the services that have the tag. */
  services: z.array(z.object({ uuid: z.string(), name: z.string(), wasUp: z.boolean() })).optional(),
  /** By uuid. Empty if the tag has too many resources to read each. */
  containers: z.record(z.string(), storedContainers.optional()).optional(),
});
export type Tagged = z.infer<typeof storedTagged>;

/** Undefined if the token may not read. */
export async function readTagged(context: Context, tag: string): Promise<Tagged | undefined> {
  const rows = await ifReadable(listTagged(context, "application", tag));
  if (!rows) return undefined;
  const newestOf = async (uuid: string) => (await readHistory(context, uuid, 1)).deployments[0]?.id ?? 0;
  const applications = await Promise.all(
    rows.map(async (row) => ({
      uuid: row.uuid,
      name: row.name,
      interrupted: !hasRollingUpdates(row) && stateOf(row) !== "exited",
      faults: loadedFileErrors(row),
      newest: rows.length <= MAX_ASKED_ONE_BY_ONE ? await newestOf(row.uuid) : undefined,
    })),
  );
  const services = await undefinedOn(listTagged(context, "service", tag), "unsupported");
  const members = [...rows, ...(services ?? [])];
  const containers = await Promise.all(
    (members.length <= MAX_ASKED_ONE_BY_ONE ? members : []).map(
      async (row) => [row.uuid, (await readContainersBefore(context, row)).containers] as const,
    ),
  );
  return {
    applications,
    containers: Object.fromEntries(containers),
    services: services?.map((row) => ({ uuid: row.uuid, name: row.name, wasUp: isUp(row) })),
  };
}

export function dangersOfTag(tagged: Tagged | undefined): string[] {
  if (!tagged) return ["This token may not read, so what carries the tag is unknown."];
  const count = tagged.applications.length + (tagged.services?.length ?? 0);
  return dropEmpty([
    count > 1 && `It redeploys ${count} resources at once.`,
    !tagged.services && "It also restarts any service with this tag, and those cannot be listed here.",
  ]);
}
