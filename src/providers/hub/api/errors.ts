import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { Reason } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { KEY_ADVICE } from "./access.ts";

type Explanation = [reason: Reason, advice: string];

const ADMIN_KEY = `This needs a key that an owner or admin made. ${KEY_ADVICE}`;

/** Errors that the Hub raises before it changes anything, matched by the start of their text. */
const REFUSALS: [RegExp, ...Explanation][] = [
  [/^Tool '\w+'.*(is destructive|is read-only)/, "permission_denied", KEY_ADVICE],
  [
    /^APP_ACTION_GRANT_DENIED/,
    "permission_denied",
    "The key, or whoever made it, may not do this to that app.",
  ],
  [/^(CUSTOM_DOMAIN_ROLE|HUB_MANAGE_ROLE|HUB_MANAGE_KEY_REISSUE)_REQUIRED/, "permission_denied", ADMIN_KEY],
  [
    /^HUB_MANAGE_ROLE_UNVERIFIED/,
    "upstream_error",
    "The Hub cannot reach its vendor to check the role. Try again later.",
  ],
  [/^MCP_SETTING_VALUES_FULL_REQUIRED/, "permission_denied", `This needs a "full" key. ${KEY_ADVICE}`],
  [
    /^Authentication failed/,
    "permission_denied",
    "The key itself was accepted: only this action is forbidden.",
  ],
  [/^(App \S+ not found|APP_ERROR_APP_NOT_FOUND)/, "not_found", "List the installed apps with find."],
  [/^Resource not found/, "not_found", ""],
  [/^Invalid namespaced app id/, "invalid_arguments", "An app's URN is <name>:<store>."],
  [
    /^SYSTEM_ERROR_INVALID_BODY/,
    "invalid_arguments",
    "The Hub does not accept the format of one of the values.",
  ],
  [
    /^APP_ERROR_\w+_ALREADY_IN_USE/,
    "conflict",
    'The app named under "id" already uses that value. Choose another.',
  ],
  [/^APP_ERROR_DOMAIN_REQUIRED/, "invalid_arguments", 'An exposed app needs a "domain" in its form.'],
  [/^APP_ERROR_DOMAIN_NOT_VALID/, "invalid_arguments", "Give a bare host name, without a scheme or a path."],
  [
    /^APP_ERROR_ARCHITECTURE_NOT_SUPPORTED/,
    "unsupported",
    "The app has no image for this machine's processor.",
  ],
  [/^APP_ERROR_APP_FORCE_EXPOSED/, "invalid_arguments", 'This app runs only with "exposed" and a "domain".'],
  [
    /^APP_ERROR_MEMORY_PROVIDER_IN_USE/,
    "conflict",
    'Other apps use this app as their memory provider. Pass "force" to go ahead anyway.',
  ],
  [/^CUSTOM_APP_ERROR_DUPLICATE_NAME/, "conflict", "Choose another name."],
  [/^CUSTOM_APP_ERROR_NOT_CUSTOM/, "invalid_arguments", "That app comes from a store."],
  [
    /^COMPOSE_OVERRIDE_NOT_ALLOWED/,
    "permission_denied",
    "The override asks for more access to the host than the Hub allows.",
  ],
];

/** Converts a result with `isError` to a problem. `errorText` must already be redacted. */
export function problemOf({ connection }: Context, tool: string, errorText: string): ProviderProblem {
  const said = `"${connection.name}" answered hub_${tool} with: ${errorText.replace(/\.?$/, ".")}`;
  const [, reason, advice] = REFUSALS.find(([start]) => start.test(errorText)) ?? [];
  if (!reason) return new ProviderProblem("upstream_error", said, { impact: "finished" });
  return new ProviderProblem(reason, `${said} ${advice}`.trim());
}

/** Whether the Hub itself reported that the work failed, so that the request is known to have arrived. */
export function isReportedFailure(error: unknown): error is ProviderProblem {
  return error instanceof ProviderProblem && error.impact === "finished";
}

const writeReply = z.object({
  error: z.unknown().optional(),
  errors: z
    .array(z.object({ env_variable: z.string(), label: z.string(), messageKey: z.string() }))
    .catch([]),
  success: z.unknown().optional(),
  supported: z.unknown().optional(),
  outcome: z.unknown().optional(),
  message: z.string().catch("no explanation"),
});

const FIELD_ERRORS: Record<string, string> = {
  REQUIRED: "is required",
  REGEX: "does not match the field's regex",
  MIN_LENGTH: "is too short",
  MAX_LENGTH: "is too long",
  BETWEEN_LENGTH: "is too short or too long",
  INVALID_EMAIL: "must be an e-mail address",
  NUMBER: "must be a number",
  FQDN: "must be a domain name",
  IP: "must be an IP address",
  FQDNIP: "must be a domain name or an IP address",
  URL: "must be a URL",
  PORT: "must be a port from 1024 to 65535",
};

/** Several writes report a failure in a result that looks like a success. */
export function hiddenFailureIn(
  { connection }: Context,
  tool: string,
  reply: unknown,
): ProviderProblem | undefined {
  const { error, errors, success, supported, outcome, message } = writeReply.safeParse(reply).data ?? {};
  const said = `"${connection.name}" did not carry out hub_${tool}: ${message?.replace(/\.?$/, ".")}`;
  if (error === true) {
    const fieldErrors = errors?.map(({ env_variable, label, messageKey }) => {
      const fieldError = FIELD_ERRORS[messageKey.replace("APP_INSTALL_FORM_ERROR_", "")];
      return `${env_variable} (${label}) ${fieldError ?? `is refused: ${messageKey}`}.`;
    });
    return new ProviderProblem("invalid_arguments", [said, ...(fieldErrors ?? [])].join(" "));
  }
  if (supported === false) return new ProviderProblem("unsupported", said);
  if (outcome === "refused") return new ProviderProblem("conflict", said);
  if (outcome === "not_found") return new ProviderProblem("not_found", said);
  return success === false ? new ProviderProblem("upstream_error", said, { impact: "finished" }) : undefined;
}
