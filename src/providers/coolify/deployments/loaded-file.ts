import { callTo, writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check, Prepared } from "../../../provider-api/write.ts";
import type { Workload } from "../api/workloads.ts";
import { loadedFileErrors } from "../workloads/rewriting.ts";

/**
 * Refuses to deploy a compose file that Coolify would break. Only a deployment loads the file again, so `reloads`
 * turns the refusal into a plan, for a file that has been fixed in the repository.
 */
export function judgeLoadedFile<State>(
  context: Context,
  prepared: Prepared<State>,
  row: Workload | undefined,
  reloads = false,
): Prepared<State> {
  const faults = row ? loadedFileErrors(row) : [];
  if (!row || faults.length === 0) return prepared;
  if (reloads) {
    const danger = `Unless the compose file has been fixed since Coolify last loaded it: ${faults.join(" ")}`;
    return { ...prepared, dangers: [...(prepared.dangers ?? []), danger] };
  }
  const uuid = context.ref("application", row.uuid);
  const obstacle = {
    message: `${faults.join(" ")} Once the compose file is fixed in the repository, deploy with reload_compose_file.`,
    next: [writeCall(callTo("coolify.deploy_application", { uuid, reload_compose_file: true }))],
  };
  return { ...prepared, obstacle };
}

/** The compose file of a new commit is only known after its deployment. */
export function checkLoadedFile(row: Workload): Omit<Check, "receipt"> | undefined {
  const faults = loadedFileErrors(row);
  return faults.length > 0
    ? { status: "failed", reason: "unsupported", message: faults.join(" ") }
    : undefined;
}
