import { isDeepStrictEqual as same } from "node:util";
import { Problem } from "../../../core/problem.ts";
import { isJsonObject } from "../../../core/result.ts";
import { type Call, callTo, dynamicCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { LostWrite, PastWrite } from "../../../provider-api/lost-writes.ts";
import type { Operation } from "../../../provider-api/operation.ts";
import { keysOf, valueAt, withValue } from "../../../provider-kit/caddy/json.ts";
import { ANY_HOST } from "../../../provider-kit/caddy/routes.ts";
import { readConfig } from "../api/admin-api.ts";
import { MergeConflict, merge, reversed, type Transition, tryMerge } from "../config/merge.ts";
import { behaviourOf, type Site, sitesOf } from "../config/sites.ts";
import type { ConfigWrite, Proposal } from "./config-write.ts";
import { storedConfigWrite, type WriteState } from "./stored.ts";

/** Each config is searched for its sites once, however many writes are compared with it. */
type SiteLister = (config: unknown) => Site[];

/** A past write, which can be compared with any config. */
interface Comparable {
  past: PastWrite;
  transition: Transition;
  site: WriteState["site"];
  /** The config does what the write asked for, perhaps through other JSON. */
  holdsIn(config: unknown): boolean;
  /** The part of the config that the write changed is as the write found it. */
  isMissingFrom(config: unknown): boolean;
  redoOn(config: unknown): { after: unknown; call: Call; siteId?: string };
}

/**
 * Replays the writes on a copy of the running config, oldest first. A write is lost if it would make the same change
 * again, unless a later write took its effect away on purpose.
 */
export async function findLostWrites(
  context: Context,
  operations: Operation[],
  pastWrites: PastWrite[],
): Promise<LostWrite[]> {
  if (!context.permits("caddy.list_sites")) return [];
  const { config: running } = await readConfig(context);
  const cache = new Map<unknown, Site[]>();
  const listSites: SiteLister = (config) => {
    const sites = cache.get(config) ?? sitesOf(config);
    cache.set(config, sites);
    return sites;
  };
  const all = pastWrites
    .flatMap((past) => toComparable(context, operations, past, listSites) ?? [])
    .map((write) => ({
      ...write,
      configBefore: overlay(running, reversed(write.transition)),
      configAfter: overlay(running, write.transition),
    }));
  const writes = all.filter(({ past }) => past.standing !== "withdrawn");

  const isReplaced = (write: (typeof writes)[number], config: unknown): boolean => {
    const replacement = writes
      .slice(writes.indexOf(write) + 1)
      .filter(({ site }) => !site || !write.site || site.name === write.site.name)
      .find((later) => !write.holdsIn(later.configAfter) && write.holdsIn(later.configBefore));
    if (!replacement) return false;
    const stands = replacement.site ? replacement.holdsIn(config) : !replacement.isMissingFrom(config);
    return stands || isReplaced(replacement, config);
  };

  const lost: LostWrite[] = [];
  let config = running;
  const candidates = new Set(
    writes.filter((write) => write.past.standing === "applied" && !isRepeatedLater(write, all)),
  );
  for (;;) {
    // Start from the oldest again, because a write that is back can uncover an earlier one, such as its site's login.
    const write = [...candidates].find((each) => each.isMissingFrom(config) && !isReplaced(each, config));
    if (!write) return lost;
    candidates.delete(write);
    const { after, call, siteId } = write.redoOn(config);
    const domain = write.site?.name === ANY_HOST ? undefined : write.site?.name;
    lost.push({ write: write.past, call, target: siteId && context.ref("site", siteId), domain });
    config = after;
  }
}

/** After a write has been made again, only the newer one counts. */
function isRepeatedLater(write: Comparable, all: Comparable[]): boolean {
  const keyOf = ({ past: { operation, diff }, site }: Comparable) => [operation, site?.name, diff[0]];
  const later = all.slice(all.indexOf(write) + 1);
  return write.site !== undefined && later.some((other) => same(keyOf(other), keyOf(write)));
}

/** The running config with the parts that a transition changes as the transition left them. */
function overlay(config: unknown, { from, to }: Transition): unknown {
  if (!isJsonObject(from) || !isJsonObject(to)) return to;
  return keysOf(from, to).reduce(
    (whole, key) => withValue(whole, [key], overlay(valueAt(whole, [key]), { from: from[key], to: to[key] })),
    config,
  );
}

function toComparable(
  context: Context,
  operations: Operation[],
  past: PastWrite,
  listSites: SiteLister,
): Comparable | undefined {
  // Like `caddy reload`, this operation loses earlier changes, and does not replace them.
  if (past.operation === "caddy.reload_caddyfile") return undefined;
  const state = storedConfigWrite.state.safeParse(past.state).data;
  const transition = storedConfigWrite.receipt.safeParse(past.receipt ?? state?.transition).data;
  if (!state || !transition) return undefined;
  const operation = operations.filter(isConfigWrite).find(({ id }) => id === past.operation);
  if (state.site && operation)
    return compareSiteWrite(context, operation, past, transition, state.site, listSites);

  const holdsIn = (config: unknown) => !(tryMerge(reversed(transition), config) instanceof MergeConflict);
  const [from, to] = [transition.from, transition.to].map((side) => (isJsonObject(side) ? side : null));
  return {
    past,
    transition,
    site: undefined,
    holdsIn,
    // A write of whole files cannot be made again as a patch.
    isMissingFrom: (config) =>
      !state.caddyfile && !holdsIn(config) && !(tryMerge(transition, config) instanceof MergeConflict),
    redoOn: (config) => ({
      after: merge(transition, config),
      call: callTo("caddy.patch_config", { from, to }),
    }),
  };
}

function isConfigWrite(operation: Operation): operation is ConfigWrite {
  return "propose" in operation;
}

function compareSiteWrite(
  context: Context,
  operation: ConfigWrite,
  past: PastWrite,
  transition: Transition,
  site: NonNullable<WriteState["site"]>,
  listSites: SiteLister,
): Comparable {
  const neighbours = new Set(
    sitesOf(transition.to).flatMap(({ name, server }) => (server.name === site.server ? [name] : [])),
  );
  /** A reload can renumber the servers, so the site's server is the one that has most of the same names. */
  const locateIn = (config: unknown) => {
    const counts = new Map([[site.server, 0]]);
    for (const { name, server } of listSites(config))
      if (neighbours.has(name)) counts.set(server.name, (counts.get(server.name) ?? 0) + 1);
    const [server = site.server] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [];
    const id = server + site.id.slice(site.server.length);
    const sites = listSites(config).filter((each) => each.server.name === server);
    const place = "site" in past.args ? { site: id } : sites.length > 0 && { server };
    const behaviour = behaviourOf(sites.filter(({ name }) => name === site.name));
    return { id, behaviour, args: { ...past.args, ...place } };
  };

  const proposals = new Map<unknown, Proposal | undefined>();
  const proposeOn = (config: unknown) => {
    try {
      if (!proposals.has(config))
        proposals.set(config, operation.propose(context, { config, etag: undefined }, locateIn(config).args));
    } catch (error) {
      // The site is gone, or has become something that the call does not apply to.
      if (!(error instanceof Problem)) throw error;
    }
    return proposals.get(config);
  };

  const holdsIn = (config: unknown) =>
    locateIn(config).behaviour === site.after || same(proposeOn(config)?.after, config);
  return {
    past,
    transition,
    site,
    holdsIn,
    isMissingFrom(config) {
      if (holdsIn(config)) return false;
      // The site may differ in other ways by now, such as by the edit that the reload was for.
      const [now] = proposeOn(config)?.diff ?? [];
      // A diff that lists handlers has masked values, so only one in words can be compared.
      const isInWords = now !== undefined && typeof now.before !== "object";
      const isSameStart = isInWords && (now.before ?? null) === past.diff[0]?.before;
      return isSameStart || locateIn(config).behaviour === site.before;
    },
    redoOn(config) {
      const { id, args } = locateIn(config);
      return { after: proposeOn(config)?.after ?? config, call: dynamicCall(operation.id, args), siteId: id };
    },
  };
}
