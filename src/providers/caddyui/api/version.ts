import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { fetchJson } from "./client.ts";

const VERSIONS = z.object({ current: z.string(), latest: z.string().optional() });

export function readVersions(context: Context) {
  return fetchJson(context, { method: "GET", path: "/api/version-check" }, VERSIONS);
}

/** Returns undefined if either version is not a release number, such as `dev`. */
export function isOlder(version: string, than: string): boolean | undefined {
  const [a, b] = [version, than].map((text) => /^v?(\d+\.\d+\.\d+)$/.exec(text)?.[1]);
  return a && b ? a.localeCompare(b, "en", { numeric: true }) < 0 : undefined;
}

/** Call this only when needed: it is slow, because CaddyUI looks up its newest release before it answers. */
export async function isOlderThanRelease(context: Context, release: string): Promise<boolean | undefined> {
  const versions = await valueOrProblem(readVersions(context));
  return versions instanceof ProviderProblem ? undefined : isOlder(versions.current, release);
}
