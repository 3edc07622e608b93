import type { Capability } from "../../core/capability.ts";
import { ProviderProblem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Finding, HealthCheck } from "../../provider-api/health-check.ts";
import { toolsOf } from "../../provider-kit/mcp/tool-content.ts";
import { KEY_ADVICE } from "./api/access.ts";
import { callRead } from "./api/call.ts";
import { releases } from "./api/records.ts";

/** A Hub only lists the tools that the key may call, so one tool of each level reveals the key's capability. */
const MARKER_TOOLS: [Capability, string][] = [
  ["full", "hub_uninstall_app"],
  ["write", "hub_restart_app"],
];

const NOT_AN_ADMIN_KEY: Finding = {
  level: "note",
  message: "The key does not see the Hub's own logs, stores, updates and models.",
  fix: `Use a key that an owner or admin made. ${KEY_ADVICE}`,
};

export async function healthCheck(context: Context): Promise<HealthCheck> {
  const names = (await toolsOf(context).list()).map(({ name }) => name);
  const [capability = "read"] = MARKER_TOOLS.find(([, tool]) => names.includes(tool)) ?? [];
  const { version, findings = [] } = await readRelease(context);
  return {
    version,
    rights: `${capability}, with ${names.length} tools`,
    limit: { capability, fix: KEY_ADVICE },
    findings: names.includes("hub_get_hub_logs") ? findings : [...findings, NOT_AN_ADMIN_KEY],
  };
}

/** A Hub that cannot look up its newest release is still usable, so a failure is only a note. */
async function readRelease(context: Context): Promise<HealthCheck> {
  const note = (message: string, fix: string): Finding[] => [{ level: "note", message, fix }];
  try {
    const { updateAvailable, currentVersion, latestVersion } = await callRead(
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
