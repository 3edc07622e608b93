import { didYouMean } from "../../core/nearest.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Finding, HealthCheck } from "../../provider-api/health-check.ts";
import { toolsOf } from "../../provider-kit/mcp/tool-content.ts";

export async function healthCheck(context: Context): Promise<HealthCheck> {
  const names = (await toolsOf(context).list()).map(({ name }) => name);
  const unmatched = Object.keys(context.connection.bridge?.effects ?? {}).filter(
    (name) => !names.includes(name),
  );
  const findings = unmatched.map(
    (name): Finding => ({
      level: "warning",
      message: `An effect is set for "${name}", but the server has no such tool.${didYouMean(name, names)}`,
      fix: 'Correct or remove it under "tools" in the config file.',
    }),
  );
  return { rights: `lists ${names.length} tools`, findings };
}
