import { valueAt } from "../../catalog/proxy/json.ts";
import type { Subject } from "./read-back.ts";
import { hasTls, serversOf } from "./servers.ts";
import { behaviourOf, newlyShadowed, type Site, sitesOf, upstreamsOf } from "./sites.ts";

const MOST_NAMED = 10;

export function restartWarning(config: unknown): string {
  return valueAt(config, ["admin", "config", "persist"]) === false
    ? "Caddy does not save its config (admin.config.persist is false): any restart, even with --resume, or `caddy reload` loses this change."
    : "A restart of Caddy without --resume, or `caddy reload`, loses this change: the Caddyfile is not edited.";
}

/** What a write does besides what it is about, all of which Caddy accepts without a word. */
export function sideEffects(before: unknown, after: unknown, subject: Subject | undefined) {
  const [old, now] = [sitesOf(before), sitesOf(after)];
  const stateOf = (site: Site) => `${site.id} ${site.shadowed} ${behaviourOf([site])}`;
  const kept = new Set(now.map(stateOf));
  const affected = old
    .filter((site) => site.id !== subject?.id && !kept.has(stateOf(site)))
    .map(({ id }) => id);

  const warnings: string[] = [];
  const unreached = newlyShadowed(after, before);
  if (unreached.length > 0) {
    warnings.push(`No request will reach ${enumerate(unreached)}: an earlier route takes them all.`);
  }
  const knownDials = new Set(old.flatMap(upstreamsOf));
  if (now.flatMap(upstreamsOf).some((dial) => dial.includes("://") && !knownDials.has(dial))) {
    warnings.push('A URL in "dial" loads, but every request gets 502. It has to be host:port.');
  }
  const hadTls = new Map(serversOf(before).map((server) => [server.name, hasTls(server)]));
  for (const server of serversOf(after)) {
    if (hadTls.get(server.name) !== !hasTls(server)) continue;
    const protocol = hasTls(server) ? "plain HTTP to HTTPS" : "HTTPS to plain HTTP";
    warnings.push(`All of server ${server.name} switches from ${protocol}.`);
  }
  return { affected, warnings };
}

export function enumerate(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
