import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import type { HealthCheck } from "../../provider-api/health-check.ts";
import { isPodman, readInfo } from "./api/system.ts";

const MIN_API_VERSION = "1.41";

const version = z.object({ Version: z.string(), ApiVersion: z.string() });

export async function healthCheck(context: Context): Promise<HealthCheck> {
  const { Version, ApiVersion } = await context.http.json({ method: "GET", path: "/version" }, version);
  if (ApiVersion.localeCompare(MIN_API_VERSION, "en", { numeric: true }) < 0) {
    throw new Problem(
      "unsupported",
      `"${context.connection.name}" runs version ${Version}, with Engine API ${ApiVersion}. ` +
        `Stackhand needs API ${MIN_API_VERSION}: upgrade to Docker 20.10 or Podman 4.3, or later.`,
    );
  }
  const info = await readInfo(context);
  const user = info.SecurityOptions.includes("name=rootless") ? "the user who runs the engine" : "root";
  return {
    version: `${Version} (${isPodman(info) ? "Podman, " : ""}API ${ApiVersion})`,
    rights: `the engine's socket acts as ${user} on ${info.Name}, so only the connection's capability limits it`,
  };
}
