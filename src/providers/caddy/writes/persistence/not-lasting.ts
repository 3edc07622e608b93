import type { Connection } from "../../../../config/types.ts";
import type { Prepared } from "../../../../provider-api/write.ts";
import { valueAt } from "../../../../provider-kit/caddy/json.ts";

export const HOW_TO_LAST =
  'Set "caddyfile" on the connection (stackhand doctor looks for the file), or "persist": "resume" if Caddy is started with --resume.';

/** Says why a change that is only made through the API will be lost. Undefined if it lasts. */
export function whyNotLasting({ caddyfile, persist }: Connection, config: unknown): string | undefined {
  if (caddyfile) {
    return `This is not written to ${caddyfile.path}, so \`caddy reload\` or a restart loses it. Until then, or until it is undone, changes of sites are refused.`;
  }
  if (valueAt(config, ["admin", "config", "persist"]) === false)
    return "Caddy does not save its config (admin.config.persist is false): any restart, even with --resume, or `caddy reload` loses this change.";
  if (persist) return undefined;
  return "A restart of Caddy without --resume, or `caddy reload`, loses this change: the Caddyfile is not edited.";
}

/** For a write of raw config, which is a plan in any case. */
export function withRestartWarning<State>(
  prepared: Prepared<State>,
  connection: Connection,
  config: unknown,
): Prepared<State> {
  const warning = prepared.unchanged ? undefined : whyNotLasting(connection, config);
  return warning ? { ...prepared, warnings: [...(prepared.warnings ?? []), warning] } : prepared;
}
