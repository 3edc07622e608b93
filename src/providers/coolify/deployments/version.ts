import { COMMIT, type Deployment } from "../api/deployments.ts";
import type { WorkloadSnapshot } from "../lifecycle/transition.ts";

/** Matches the log's raw JSON, in which PHP escapes each slash. */
const DEPLOYED_IMAGE = /"Starting deployment of ([\w.:@\\/-]+) to /;

export function shortCommit(commit: string): string {
  return COMMIT.test(commit) ? commit.slice(0, 7) : commit;
}

export function lastFinished(recent: Deployment[]): Deployment | undefined {
  return recent.find((row) => row.status === "finished");
}

/**
 * The version that a deployment ran: a commit, or a tag of the application's image. Only the log names a tag, and
 * reading it needs read:sensitive. For an image, `commit` is `HEAD` or a rollback's ignored argument.
 */
export function versionOf(
  row: Deployment | undefined,
  { image }: Pick<WorkloadSnapshot, "image">,
): string | undefined {
  if (!image) return row?.commit ?? undefined;
  const deployed = DEPLOYED_IMAGE.exec(row?.logs ?? "")?.[1]?.replaceAll("\\", "");
  // Coolify stores a digest as the tag of `name@sha256`, or as the tag `sha256-…`.
  const stored = image.name.endsWith("@sha256") ? deployed : deployed?.replace("@sha256:", ":sha256-");
  return stored?.startsWith(`${image.name}:`) ? stored.slice(image.name.length + 1) : undefined;
}
