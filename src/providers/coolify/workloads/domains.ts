import { dangerousServiceOn } from "../../../catalog/dangerous-ports.ts";
import type { FieldRule } from "../families/fields.ts";

export function urlsIn(urls: unknown): string[] {
  return String(urls ?? "")
    .split(",")
    .flatMap((url) => url.trim() || []);
}

/** Coolify refuses a bare host name. What is not text, such as the null that clears, stays as it is. */
export function withScheme(urls: unknown): unknown {
  if (typeof urls !== "string") return urls;
  return urlsIn(urls)
    .map((url) => (url.includes("://") ? url : `https://${url}`))
    .join(",");
}

export function sameUrls(urls: unknown): string {
  return [...new Set(urlsIn(urls).map((url) => url.toLowerCase().replace(/\/$/, "")))].sort().join(",");
}

export function dangerOfPorts(ports: unknown): string | undefined {
  const numbers = String(ports ?? "").match(/\d+/g) ?? [];
  const services = new Set(numbers.flatMap((port) => dangerousServiceOn(Number(port)) ?? []));
  return services.size > 0 ? `It publishes the usual port of ${[...services].join(" and ")}.` : undefined;
}

/** A port after the host picks the container's port. */
export function dangerOfUrls({ after }: { after: unknown }): string | undefined {
  return dangerOfPorts(JSON.stringify(after).match(/(?<=:)\d+/g));
}

/** Written under one name, and read as `fqdn`. */
export const urlsRule: FieldRule = { read: (row) => row.fqdn, form: sameUrls, danger: dangerOfUrls };
