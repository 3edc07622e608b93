import { hasReason } from "../../../../core/problem.ts";
import { type Call, callTo } from "../../../../provider-api/call.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { WriteState } from "../stored.ts";
import { prepareRestore, type RestoreArgs } from "./restore.ts";

function restoreArgsOf({ caddyfile, site }: WriteState): RestoreArgs | undefined {
  if (!caddyfile?.files.length) return undefined;
  return {
    location: caddyfile.location,
    files: caddyfile.files.map(({ path, before, after }) => ({ path, from: after, to: before })),
    names: caddyfile.names,
    site: site && { id: site.id, server: site.server, name: site.name },
  };
}

/** The inverse of a write that changed files. Undefined for any other write. */
export function restoreCall(state: WriteState): Call | undefined {
  const args = restoreArgsOf(state);
  return args && callTo("caddy.restore_caddyfile", args);
}

export async function describeCaddyfileDrift(
  context: Context,
  state: WriteState,
): Promise<string | undefined> {
  const args = restoreArgsOf(state);
  if (!args) return undefined;
  try {
    const { site } = state;
    const undone = (await prepareRestore(context, args)).state.site;
    if (!site || !undone) return undefined;
    const isIntact = [site.after, site.before].includes(undone.before) && undone.after === site.before;
    return isIntact ? undefined : `The routes for ${site.name} have changed since.`;
  } catch (error) {
    if (hasReason(error, "conflict")) return error.message;
    throw error;
  }
}
