import { hasReason, ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";

export async function readVersion({ http, connection }: Context): Promise<string> {
  const reply = await http.send({ method: "GET", path: "/version" });
  const version = /^"?v?(\d+\.\d[\w.-]*)"?$/.exec(reply.text.trim())?.[1];
  if (version) return version;
  throw new ProviderProblem(
    "unexpected_response",
    `"${connection.name}" did not answer with a version. Check that its url points at Coolify.`,
  );
}

export function isAtLeast(version: string, wanted: string): boolean {
  // 4.4-rc.1 was cut from 4.3.10, and has none of the later changes. Other candidates may leave out the third number.
  const whole = version === "4.4-rc.1" ? "4.3.10" : version.replace(/^\d+\.\d+(?![\d.])/, "$&.0");
  return whole.localeCompare(wanted, "en", { numeric: true }) >= 0;
}

/** Awaits a request. If this Coolify lacks the route, the error names the version that added it. */
export async function needsVersion<Value>(version: string, feature: string, request: Promise<Value>) {
  try {
    return await request;
  } catch (error) {
    if (!hasReason(error, "unsupported")) throw error;
    throw tooOld(version, feature);
  }
}

/** Checks the version up front, for operations in which another request would fail first with a misleading error. */
export async function requireVersion(context: Context, version: string, feature: string): Promise<void> {
  if (!isAtLeast(await readVersion(context), version)) throw tooOld(version, feature);
}

function tooOld(version: string, feature: string): ProviderProblem {
  return new ProviderProblem(
    "unsupported",
    `This Coolify has no API for ${feature}, which came with version ${version}. Upgrade it, or use its web interface.`,
  );
}
