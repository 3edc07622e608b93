import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import type { Deployment } from "../api/deployments.ts";
import type { Workload } from "../api/workloads.ts";
import { type LogEntry, logEntries } from "../logs/build.ts";
import { extractErrorLines } from "../logs/excerpt.ts";
import { learnSecrets } from "../logs/secrets.ts";

const BEGUN = "Executing post-deployment command";
const FAILED = "Post-deployment command failed.";
const NOT_RUN = "Post-deployment command: ";

/** The build log from the start of the post-deployment command. Empty if none was run. */
export function postCommandLog(row: Deployment): LogEntry[] {
  const entries = logEntries(row) ?? [];
  const start = entries.findLastIndex(({ output, command }) => !command && output?.startsWith(BEGUN));
  return start < 0 ? [] : entries.slice(start);
}

/**
 * Reports a problem with the post-deployment command. Coolify runs it after the status becomes `finished`, sets
 * `finished_at` when it ends, and does not show its failure in the status.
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
      ? "Only the build log shows whether its post-deployment command succeeded, and that needs read:sensitive."
      : "A post-deployment command may have failed, which cannot be checked without read:sensitive.";
    return { status: "unavailable", message };
  }
  if (!row.finished_at) return { status: "pending", message: "The post-deployment command is running." };

  const [begun, ...entries] = postCommandLog(row);
  // A restart that needs no build does not run the command.
  if (!begun) return undefined;
  const errorIndex = entries.findIndex(
    ({ output, command }) => !command && (output === FAILED || output?.startsWith(NOT_RUN)),
  );
  if (errorIndex >= 0) {
    await learnSecrets(context, "application", app);
    const ran = entries[errorIndex]?.output === FAILED;
    const output = entries[ran ? errorIndex + 1 : errorIndex]?.output ?? "";
    return {
      status: "failed",
      message: `The post-deployment command ${ran ? "failed" : "found no container to run in"}.`,
      data: { untrusted_log: extractErrorLines(context.redactor.output(output)) },
      next: [{ tool: "logs", args: { target: context.ref("deployment", row.deployment_uuid) } }],
    };
  }
  if (entries[0]?.command?.includes(" sh -c ")) return undefined;
  return {
    status: "unavailable",
    message:
      "The post-deployment command printed nothing, and Coolify records the failure only of one that prints. " +
      "Start the command with an echo.",
  };
}
