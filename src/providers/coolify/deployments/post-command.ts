import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import type { Deployment } from "../api/deployments.ts";
import type { Workload } from "../api/workloads.ts";
import { type LogEntry, logEntries } from "../logs/build.ts";
import { explainingLines } from "../logs/excerpt.ts";
import { learnSecrets } from "../logs/secrets.ts";

const BEGUN = "Executing post-deployment command";
const FAILED = "Post-deployment command failed.";
const NOT_RUN = "Post-deployment command: ";

/** The log from the start of the post-deployment command on. It is empty if none was run. */
export function postCommandLog(row: Deployment): LogEntry[] {
  const entries = logEntries(row) ?? [];
  const start = entries.findLastIndex(({ output, command }) => !command && output?.startsWith(BEGUN));
  return start < 0 ? [] : entries.slice(start);
}

/**
 * What is not well with the post-deployment command, if anything. Coolify runs it once the deployment reads
 * `finished`, sets `finished_at` when it has ended, and keeps its failure out of the status.
 */
export async function checkPostCommand(
  context: Context,
  app: Workload,
  row: Deployment,
): Promise<Omit<Check, "receipt"> | undefined> {
  // Later releases leave the field out for a token without read:sensitive.
  if (app.post_deployment_command === null || app.post_deployment_command === "") return undefined;
  if (row.logs === undefined) {
    const message = app.post_deployment_command
      ? "Only the build log tells whether its post-deployment command succeeded, and that needs read:sensitive."
      : "Whether it has a post-deployment command that failed is not known without read:sensitive.";
    return { status: "unavailable", message };
  }
  if (!row.finished_at) return { status: "pending", message: "Its post-deployment command is running." };

  const [begun, ...entries] = postCommandLog(row);
  // A restart that needs no build does not run the command.
  if (!begun) return undefined;
  const fault = entries.findIndex(
    ({ output, command }) => !command && (output === FAILED || output?.startsWith(NOT_RUN)),
  );
  if (fault >= 0) {
    await learnSecrets(context, "application", app);
    const ran = entries[fault]?.output === FAILED;
    const output = entries[ran ? fault + 1 : fault]?.output ?? "";
    return {
      status: "failed",
      message: `Its post-deployment command ${ran ? "failed" : "found no container to run in"}.`,
      data: { untrusted_log: explainingLines(context.redactor.output(output)) },
      next: [{ tool: "logs", args: { target: context.ref("deployment", row.deployment_uuid) } }],
    };
  }
  if (entries[0]?.command?.includes(" sh -c ")) return undefined;
  return {
    status: "unavailable",
    message:
      "Its post-deployment command printed nothing, and Coolify records the failure only of one that prints. " +
      "Start the command with an echo.",
  };
}
