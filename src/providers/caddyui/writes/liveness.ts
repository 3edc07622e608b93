import type { JsonObject } from "../../../core/result.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { readLiveAddresses } from "../api/live-upstreams.ts";
import { CERTIFICATE, type ResourceType, upstreamsOf } from "../api/resource-types.ts";
import { type LocatedRow, seesAllRows } from "../api/rows.ts";
import type { CaddyServer } from "../api/servers.ts";
import { isOlderThanRelease } from "../api/version.ts";
import type { Receipt, RowChange } from "./stored.ts";
import { explainFailure, stoppedEarly, syncCall } from "./sync.ts";

type LivenessCheck = Omit<Check, "receipt">;

const NEVER_SENT: Partial<Record<CaddyServer["standing"], string>> = {
  external:
    "is an external server, to which CaddyUI never sends anything. Change that Caddy directly, or have a person make it managed.",
  orphaned: "has been deleted from CaddyUI, so no Caddy gets its rows. Create this on a server that exists.",
};

export function storedOnlyWarnings({ name, standing }: CaddyServer): string[] {
  const why = NEVER_SENT[standing];
  return why ? [`Stored only: "${name}" ${why}`] : [];
}

export async function predictLastRowDelete(
  context: Context,
  type: ResourceType,
  server: CaddyServer,
  others: LocatedRow[],
): Promise<RowChange["lastRow"]> {
  if (others.length > 0 || NEVER_SENT[server.standing]) return undefined;
  // No version syncs after a certificate's delete.
  if (type === CERTIFICATE) return "left_running";
  const old = await isOlderThanRelease(context, "2.59.1");
  if (old === false) return "synced";
  // Rows of other users, which this token does not list, would keep the syncs going.
  return old && (await valueOrProblem(seesAllRows(context))) === true ? "left_running" : "unknown";
}

/** Decides whether Caddy runs a change that CaddyUI has stored. `row` is undefined after a delete. */
export async function judgeLiveness(
  context: Context,
  change: RowChange,
  receipt: Receipt,
  row?: JsonObject,
): Promise<LivenessCheck> {
  const { action, place: server } = change;
  const stored = { create: "Saved", update: "Saved", keep: "Already saved", delete: "Deleted" }[action];
  const data = (live: boolean | null) => ({ server: server.name, live });
  const next = [syncCall(context, server)];

  if (action === "delete" && server.standing === "orphaned") {
    return {
      status: "confirmed",
      message: "Deleted. The row's server had already been deleted, so there was nothing to sync.",
    };
  }
  const [storedOnly] = storedOnlyWarnings(server);
  if (storedOnly) return { status: "mismatch", message: storedOnly, data: data(false) };
  if (!change.needsSync)
    return { status: "confirmed", message: `${stored} and read back. Caddy does not use these fields.` };
  if (receipt.sync?.result === "failed") {
    const { reason } = receipt.sync;
    const live = stoppedEarly(reason) ? false : null;
    const message = `${stored}, not live${live === null ? " in full" : ""}: ${explainFailure(reason)}`;
    return { status: "mismatch", reason: "upstream_error", message, data: data(live), next };
  }

  const unprovenReason = whyUnproven(change, receipt);
  const idle = row?.enabled === false ? " The row is disabled, so it is not served." : "";
  if (!unprovenReason) {
    return {
      status: "confirmed",
      message: `${stored}, and the Caddy of "${server.name}" took the config.${idle}`,
      data: data(true),
    };
  }

  const seen = await compareLiveUpstreams(context, change, row);
  const unchecked = [{ source: "sync", message: unprovenReason }];
  if (seen === "changed") {
    return {
      status: "confirmed",
      message: `${stored}, and Caddy's running upstreams show the change.`,
      data: data(true),
      unchecked,
    };
  }
  if (action === "delete" && change.lastRow === "left_running" && change.before?.enabled) {
    const message =
      "Deleted, not live: before 2.59.1 CaddyUI sends nothing for a server without rows, so Caddy still serves it. " +
      "Create any row on that server, even a disabled one, to replace its routes.";
    return { status: "mismatch", message, data: data(false) };
  }
  if (seen === "lacking") {
    const message = `${stored}, not live: Caddy's running config lacks its backend. A sync with a "full" token reports the cause.`;
    return { status: "mismatch", message, data: data(false), unchecked, next };
  }
  if (action === "delete" && change.lastRow && wasKnownInactive(change)) {
    return {
      status: "confirmed",
      message: "Deleted. The row was disabled, and Caddy does not have its backend.",
      data: data(true),
    };
  }
  return {
    status: "unavailable",
    message: `${stored}, but whether Caddy has the change is not known.`,
    data: data(null),
    unchecked,
    // If a sync succeeded and proved nothing, a second one would not help.
    next: receipt.sync ? undefined : next,
  };
}

/** Why the result of the sync does not prove that the change is live, if it does not. */
function whyUnproven(
  { action, place: server, lastRow }: RowChange,
  { sync, unreported }: Receipt,
): string | undefined {
  if (!sync) return unreported ?? "After a lost reply Stackhand only reads, so it did not request a sync.";
  if (server.standing === "unknown")
    return "This token cannot see whether the server is external. If it is, a sync sends nothing.";
  return action === "delete" && lastRow
    ? "With no rows left, a sync reports success and sends nothing."
    : undefined;
}

function wasKnownInactive({ family: type, before = { id: 0 }, loaded }: RowChange): boolean {
  // For a row without a backend, nothing shows whether its disabling ever reached Caddy.
  const dials = upstreamsOf(type, before);
  if (before.enabled !== false || dials.length === 0 || !loaded) return false;
  return !dials.some((dial) => loaded.includes(dial));
}

/** Only a change in Caddy's list of backends proves a sync, because other rows may use the same backend. */
async function compareLiveUpstreams(
  context: Context,
  { family: type, place: server, before, loaded }: RowChange,
  row: JsonObject | undefined,
) {
  const dials = (each: JsonObject | undefined) =>
    each?.enabled && !each.maintenance_mode ? upstreamsOf(type, each) : [];
  const wanted = dials(row).filter((dial) => !dial.includes("{"));
  const dropped = dials(before).filter((dial) => !wanted.includes(dial));
  const now = await readLiveAddresses(context, server);
  if (!now) return "nothing";
  if (wanted.some((dial) => !now.includes(dial))) return "lacking";
  const appeared = loaded !== undefined && wanted.some((dial) => !loaded.includes(dial));
  const vanished = dropped.some((dial) => loaded?.includes(dial) && !now.includes(dial));
  return appeared || vanished ? "changed" : "nothing";
}
