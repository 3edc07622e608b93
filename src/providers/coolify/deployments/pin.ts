import { type Call, callTo, type OperationArgs } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { countAdditionalServers } from "../api/containers.ts";
import type { Workload } from "../api/workloads.ts";

/** A step that only stores settings. It never `activates` other steps, even if the call that it is part of does. */
export function storeCall(args: OperationArgs["coolify.update_application"]): SequenceCall {
  return { ...callTo("coolify.update_application", args), group: args.uuid, activates: false };
}

/** Coolify's rollback always deploys the configured tag, so these steps change the tag itself. */
export function deployImageTag(uuid: string, tag: string): SequenceCall[] {
  return [
    storeCall({ uuid, docker_registry_image_tag: tag }),
    // Without `force`, Coolify would skip this deployment if one of the other tag is under way.
    { ...callTo("coolify.deploy_application", { uuid, force: true }), group: uuid, activates: true },
  ];
}

/** The compose file and the additional servers use the application's `git_commit_sha`, not a rollback's commit. */
export function needsPin(row: Workload): boolean {
  return row.build_pack === "dockercompose" || countAdditionalServers(row) > 0;
}

/** Wraps a deployment in steps that set `git_commit_sha` to `commit`, and set it back afterwards. */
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
