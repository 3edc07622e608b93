import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { isOverdue } from "../../../provider-kit/deadline.ts";
import { readServer, type Server, server } from "../api/servers.ts";
import { JOB_TIMEOUT, pendingJob } from "../api/watch.ts";
import { type ArgsOf, writeInfoOf } from "../builders/definition.ts";
import { postOrGet } from "./legacy-get.ts";

const ROUTE = "POST /servers/{uuid}/validate";
const MAX_LOG_LENGTH = 600;

/** A server's state before a validation. */
const condition = z.object({
  usable: z.boolean(),
  /** The error log of the last validation, as plain text. Empty if it passed. */
  complaint: z.string(),
});
type Condition = z.infer<typeof condition>;

/** `begun` is set once a check has seen the validation run, or seen its result change. */
const receipt = z.object({ begun: z.literal(true) }).nullable();

type ValidateArgs = ArgsOf<"validate_server">;

const NEVER_VALIDATED: Condition = { usable: false, complaint: "" };

function conditionOf({ settings, validation_logs }: Server): Condition {
  // The log is an HTML fragment.
  const words = String(validation_logs ?? "").replace(/<[^<>]*>/g, " ");
  return {
    usable: Boolean(settings.is_reachable && settings.is_usable),
    complaint: words.replace(/\s+/g, " ").trim(),
  };
}

/** Coolify shows the old result until the job ends. A result is known to be new only if it changed, or the job was seen. */
function judgeValidation(
  context: Context,
  row: Server,
  before: Condition,
  sent: Pick<Sent, "sentAt" | "delivery">,
  begun: boolean,
): Check<never> & { begun?: boolean } {
  const { usable, complaint } = conditionOf(row);
  const subject = `Server "${row.name}"`;
  const data = { is_reachable: row.settings.is_reachable, is_usable: row.settings.is_usable };
  if (row.is_validating) return { status: "pending", message: `${subject} is being validated.`, begun: true };

  const renewed = begun || complaint !== before.complaint;
  const overdue = isOverdue(context, sent.sentAt, JOB_TIMEOUT);
  if (complaint && (renewed || overdue)) {
    const verdict = renewed ? "failed validation" : "shows the same error as before";
    return {
      status: "failed",
      message: `${subject} ${verdict}. Check its address, user and key; install: true sets up Docker.`,
      data: { ...data, untrusted_log: context.redactor.output(complaint).slice(0, MAX_LOG_LENGTH) },
    };
  }
  if (complaint || !usable) {
    return { ...pendingJob(context, sent, `${subject} is not usable yet.`), data, begun: renewed };
  }
  if (renewed || !before.usable) {
    return { status: "confirmed", message: `${subject} is reachable and usable.`, data };
  }
  const message = `${subject} is usable, as it was before. Coolify keeps no record of a validation that passes.`;
  return { status: overdue ? "unavailable" : "pending", message, data };
}

export const validateServer = defineWrite<JsonObject, Condition, z.infer<typeof receipt>>({
  ...writeInfoOf({
    id: "validate_server",
    summary: "Test that Coolify can reach and use a server, and wait for the result; can install Docker",
    keywords: "check ssh connection unreachable revalidate prerequisites",
    route: ROUTE,
  }),
  stored: { state: condition, receipt },
  async prepare(context, { uuid, install }: ValidateArgs) {
    const row = await readServer(context, uuid);
    return {
      title: `validate server "${row.name}"${install ? " with install" : ""}`,
      target: context.ref("coolify_server", row.uuid),
      diff: [],
      dangers: install ? ["Installs packages on the host as root, and may restart Docker."] : [],
      state: conditionOf(row),
    };
  },
  send: (context, args) => postOrGet(context, ROUTE, args),
  async check(context, sent: Sent<ValidateArgs, Condition, z.infer<typeof receipt>>) {
    const row = await readServer(context, sent.args.uuid);
    const { begun, ...check } = judgeValidation(context, row, sent.state, sent, Boolean(sent.receipt));
    return { ...check, receipt: begun ? { begun } : undefined };
  },
});

/** Checks the validation that `instant_validate` starts for a new server. Returns undefined once it has passed. */
export async function checkFirstValidation(
  context: Context,
  row: JsonObject,
  sent: Sent<ArgsOf<"create_server">>,
) {
  if (!sent.args.instant_validate) return undefined;
  const { status, message, data } = judgeValidation(context, server.parse(row), NEVER_VALIDATED, sent, false);
  if (status === "confirmed") return undefined;
  // The server has been created, so the result is never `untouched`.
  return { status: status === "untouched" ? "mismatch" : status, message, data } as const;
}
