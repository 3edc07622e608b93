import { parseDomain } from "../catalog/proxy/addresses.ts";
import { Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import { surveyEstate } from "../engine/estate.ts";
import type { Link } from "../engine/link.ts";
import type { Scope } from "../engine/scope.ts";
import type { WarnedIntent } from "../engine/submit.ts";
import { onlyLink, readTarget, resolveTarget, type Target } from "../engine/targets.ts";
import { destinationOn, recordsTo } from "./destination.ts";
import { type RecordSteps, recordSteps } from "./dns.ts";

/** `host:port`, a URL or a Unix socket. What may be done with each is the proxy's decision. */
const ADDRESS = /^[^\s/]+:\d+$|^[a-z0-9]+:\/\/|^unix\//i;

interface Wish {
  domain: string;
  to: string;
  via?: string;
  address?: string;
}

/** The record goes first, since a proxy asks for the certificate as soon as it has the route. */
export async function intendExpose(scope: Scope, given: Wish): Promise<WarnedIntent> {
  const wish = { ...given, domain: parseDomain(given.domain) };
  const proxies = (await scope.linksFor(wish.via)).filter(({ provider }) => provider.expose);
  if (ADDRESS.test(wish.to) && !parseRef(wish.to)) return throughProxy(scope, wish, proxies, wish.to);

  const target = await resolveTarget(scope, wish.to, {
    forWrite: true,
    job: { name: "expose", suits: ({ listens }) => listens === true },
  });
  const { endpoint, kind } = (await readTarget(scope, target)).resource;
  const mayRouteItself = target.kind.expose && (wish.via ?? target.link.name) === target.link.name;
  if (mayRouteItself && (!endpoint || proxies.length === 0)) return throughPlatform(scope, wish, target);
  if (!endpoint) {
    throw new Problem(
      "unsupported",
      `${target.ref} publishes no port that the proxy could reach. Pass "to" as host:port, as the proxy sees it.`,
    );
  }
  // A database may listen on any port, so the proxy cannot always tell.
  const dangers = kind === "database" ? [`Routes a domain to the database ${target.ref}.`] : [];
  return throughProxy(scope, wish, proxies, endpoint, dangers);
}

async function throughProxy(scope: Scope, wish: Wish, proxies: Link[], backend: string, dangers?: string[]) {
  const link = onlyLink(proxies, "route a domain to an address", "via");
  scope.require(link, "write", "expose");
  const call = link.provider.expose?.(wish.domain, backend);
  const { steps, warnings, awaits } = await recordsForProxy(scope, wish, link);
  return { steps: [...steps, ...(call ? [{ link, ...call, dangers, awaits }] : [])], warnings };
}

async function recordsForProxy(scope: Scope, { domain, address }: Wish, link: Link): Promise<RecordSteps> {
  const roles = (await scope.linksFor()).flatMap(({ provider }) => Object.values(provider.roles ?? {}));
  if (!address && !roles.some(({ point }) => point)) return { steps: [], warnings: [] };
  const { estate } = await surveyEstate(scope, { fresh: true, toServe: domain });
  return recordSteps(scope, estate, domain, destinationOn(estate, link, address));
}

async function throughPlatform(
  scope: Scope,
  { domain, address }: Wish,
  target: Target,
): Promise<WarnedIntent> {
  const { link, kind, id, ref } = target;
  scope.require(link, "write", "expose");
  const { estate } = await surveyEstate(scope, { fresh: true, toServe: domain });
  const records = await recordsTo(scope, estate, ref, domain, address);
  const routing = await kind.expose?.(scope.context(link), id, domain);
  const steps = (routing ?? []).map((call, index, all) => ({
    ...call,
    link,
    awaits: index === all.length - 1 ? records.site : undefined,
  }));
  return { steps: [...records.steps, ...steps], warnings: records.warnings };
}
