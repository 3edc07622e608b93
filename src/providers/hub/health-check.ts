import * as z from "zod";
import type { Capability } from "../../core/capability.ts";
import { ProviderProblem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Finding, HealthCheck } from "../../provider-api/health-check.ts";
import { toolsOf } from "../../provider-kit/mcp/tool-content.ts";
import { WHERE_KEYS_ARE } from "./api/access.ts";
import { ask } from "./api/call.ts";

/** A Hub lists only what the key may call, so one tool of each level gives the key's away. */
const TELLTALES: [Capability, string][] = [
  ["full", "hub_uninstall_app"],
  ["write", "hub_restart_app"],
];

const NOT_AN_ADMINS: Finding = {
  level: "note",
  message: "The key does not see the Hub's own logs, stores, updates and models.",
  fix: `Use a key that an owner or admin made. ${WHERE_KEYS_ARE}`,
};

const releases = z.object({
  updateAvailable: z.boolean(),
  currentVersion: z.string(),
  latestVersion: z.string(),
});

export async function healthCheck(context: Context): Promise<HealthCheck> {
  const names = (await toolsOf(context).list()).map(({ name }) => name);
  const [capability = "read"] = TELLTALES.find(([, tool]) => names.includes(tool)) ?? [];
  const { version, findings = [] } = await readRelease(context);
  return {
    version,
    rights: `${capability}, with ${names.length} tools`,
    limit: { capability, fix: WHERE_KEYS_ARE },
    findings: names.includes("hub_get_hub_logs") ? findings : [...findings, NOT_AN_ADMINS],
  };
}

/** A Hub that cannot look up its newest release is of use all the same. */
async function readRelease(context: Context): Promise<HealthCheck> {
  const note = (message: string, fix: string): Finding[] => [{ level: "note", message, fix }];
  try {
    const { updateAvailable, currentVersion, latestVersion } = await ask(
      context,
      "check_for_updates",
      {},
      releases,
    );
    const update = note(`Release ${latestVersion} is out.`, "Update with the operation hub.perform_update.");
    return { version: currentVersion, findings: updateAvailable ? update : [] };
  } catch (error) {
    if (!(error instanceof ProviderProblem)) throw error;
    return { findings: note(`The version could not be read: ${error.message}`, "Look it up in the Hub.") };
  }
}
