import { type Call, callTo, type OperationArgs } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import type { Workload } from "../api/workloads.ts";
import { countFurtherServers } from "./further-servers.ts";

/** It only stores a value, also where the call in whose place it stands is what puts other steps into effect. */
export function storeCall(args: OperationArgs["coolify.update_application"]): SequenceCall {
  return { ...callTo("coolify.update_application", args), group: args.uuid, activates: false };
}

/** The compose file and the further servers follow the application's own commit, not a rollback's. */
export function needsPin(row: Workload): boolean {
  return row.build_pack === "dockercompose" || countFurtherServers(row) > 0;
}

/** A deployment, with `git_commit_sha` set to `commit` until it is done. */
export function whilePinned(context: Context, row: Workload, commit: string, call: Call): SequenceCall[] {
  const { uuid } = row;
  const before = row.git_commit_sha ?? "HEAD";
  const foreseen = {
    title: `set git_commit_sha back to ${before} on application "${row.name}"`,
    target: context.ref("application", uuid),
  };
  return [
    storeCall({ uuid, git_commit_sha: commit }),
    { ...call, group: uuid },
    { ...storeCall({ uuid, git_commit_sha: before }), foreseen, within: true, cleansUp: true },
  ];
}
