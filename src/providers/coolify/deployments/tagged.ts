import type { Context } from "../../../catalog/context.ts";
import { unless } from "../../../core/tolerate.ts";
import { readHistory } from "../api/deployments.ts";
import { isUp } from "../api/status.ts";
import { listTagged, MOST_ASKED_ONE_BY_ONE } from "../api/tags.ts";
import { ifReadable } from "../api/tolerate.ts";

/** What a tag stands for. */
export interface Tagged {
  applications: { uuid: string; name: string; newest?: number }[];
  /** Absent when Coolify cannot say which services carry the tag. */
  services?: { uuid: string; name: string; wasUp: boolean }[];
}

/** Nothing, if the token may not read. */
export async function readTagged(context: Context, tag: string): Promise<Tagged | undefined> {
  const rows = await ifReadable(listTagged(context, "application", tag));
  if (!rows) return undefined;
  const newestOf = async (uuid: string) => (await readHistory(context, uuid, 1)).deployments[0]?.id ?? 0;
  const applications = await Promise.all(
    rows.map(async ({ uuid, name }) => ({
      uuid,
      name,
      newest: rows.length <= MOST_ASKED_ONE_BY_ONE ? await newestOf(uuid) : undefined,
    })),
  );
  const services = await unless(listTagged(context, "service", tag), "unsupported");
  return {
    applications,
    services: services?.map((row) => ({ uuid: row.uuid, name: row.name, wasUp: isUp(row) })),
  };
}
