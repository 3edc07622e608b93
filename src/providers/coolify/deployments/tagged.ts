import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { readHistory } from "../api/deployments.ts";
import { isUp, stateOf } from "../api/status.ts";
import { listTagged, MAX_ASKED_ONE_BY_ONE } from "../api/tags.ts";
import { ifReadable } from "../api/tolerate.ts";
import { dropEmpty } from "../builders/definition.ts";
import { hasRollingUpdates } from "../lifecycle/subject.ts";
import { faultsOfLoadedFile } from "../workloads/rewriting.ts";

/** What a tag stands for. */
export interface Tagged {
  applications: { uuid: string; name: string; newest?: number; interrupted?: boolean; faults?: string[] }[];
  /** Absent when Coolify cannot say which services carry the tag. */
  services?: { uuid: string; name: string; wasUp: boolean }[];
}

/** Nothing, if the token may not read. */
export async function readTagged(context: Context, tag: string): Promise<Tagged | undefined> {
  const rows = await ifReadable(listTagged(context, "application", tag));
  if (!rows) return undefined;
  const newestOf = async (uuid: string) => (await readHistory(context, uuid, 1)).deployments[0]?.id ?? 0;
  const applications = await Promise.all(
    rows.map(async (row) => ({
      uuid: row.uuid,
      name: row.name,
      interrupted: !hasRollingUpdates(row) && stateOf(row) !== "exited",
      faults: faultsOfLoadedFile(row),
      newest: rows.length <= MAX_ASKED_ONE_BY_ONE ? await newestOf(row.uuid) : undefined,
    })),
  );
  const services = await undefinedOn(listTagged(context, "service", tag), "unsupported");
  return {
    applications,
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
