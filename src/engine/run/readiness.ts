import type { Context } from "../../provider-api/context.ts";
import type { ReadinessCheck } from "../../provider-api/sequence.ts";
import type { Check } from "../../provider-api/write.ts";
import { isOverdue, type Timeout } from "../../provider-kit/deadline.ts";
import { urlOf, visit } from "../../provider-kit/redirects.ts";
import { describeTrust, probeNameFor, routeProber } from "../../provider-kit/site-check.ts";
import { describeFailure } from "../../provider-kit/visitor-check.ts";
import { holdsAddress } from "../../topology/match.ts";
import type { Answer } from "../../transport/probe.ts";

const TIMEOUT: Timeout = { settlePeriods: 24 };

/** A result without a status means that the check could not be made. */
type Readiness = Partial<Pick<Check, "status" | "data" | "unchecked" | "next">> & { message: string };

/** Extends an operation's own check with whether DNS or the site is ready for visitors. */
export async function checkReadiness(
  context: Context,
  wanted: ReadinessCheck,
  own: Check,
  since: number,
): Promise<Check> {
  let check = await checkOne(context, wanted, own, since);
  for (const other of wanted.also ?? []) {
    if (check.status !== "confirmed") break;
    check = await checkOne(context, { ...other, required: wanted.required }, check, since);
  }
  return check;
}

async function checkOne(context: Context, wanted: ReadinessCheck, own: Check, since: number): Promise<Check> {
  const overdue = isOverdue(context, since, TIMEOUT);
  const checkVisit = wanted.proxied ? checkSiteAtCdn : checkSite;
  const check = wanted.what === "dns" ? checkDns : checkVisit;
  const result = await check(context, { ...wanted, domain: probeNameFor(wanted.domain) }, overdue);
  // Only a request proves a redirect. Without probes the steps go on, and the last one says so.
  if (wanted.redirect && !wanted.required && !result.status)
    Object.assign(result, {
      status: "unavailable",
      message: "The redirect is in place, but could not be probed.",
    });
  const unchecked = (own.unchecked ?? []).filter(({ source }) => source !== wanted.what);
  return {
    ...own,
    ...result,
    message: `${own.message} ${result.message}`.trim(),
    data: { ...own.data, ...result.data },
    unchecked: [...unchecked, ...(result.unchecked ?? [])],
  };
}

function notChecked(source: string, message: string): Readiness {
  return { message: "", unchecked: [{ source, message }] };
}

/** Asks the zone's own name servers, since a resolver would cache a negative answer. */
async function checkDns(
  { resolveDns }: Context,
  wanted: ReadinessCheck,
  overdue: boolean,
): Promise<Readiness> {
  const { domain, address, nameservers } = wanted;
  if (wanted.unwritten)
    return { status: "unavailable", message: `But the records of ${domain} do not lead to ${address} yet.` };
  const answer = await resolveDns?.(domain, nameservers);
  if (!answer) return notChecked("dns", "Probes are turned off.");
  if (answer.state === "failed")
    return notChecked("dns", `The name servers could not be asked: ${answer.detail}.`);
  if (answer.state === "found" && wanted.proxied)
    return { status: "confirmed", message: `DNS answers for ${domain}, which is proxied.` };
  if (answer.state === "found" && answer.addresses.some((ip) => holdsAddress(ip, address))) {
    return { status: "confirmed", message: `DNS gives ${address} for ${domain}.` };
  }
  return {
    status: overdue ? "unavailable" : "pending",
    message: `DNS does not give ${wanted.proxied ? "an address" : address} for ${domain} yet.`,
  };
}

/** Visitors of a proxied name get the CDN's answer, which can fail where the origin's does not. */
async function checkSiteAtCdn(
  context: Context,
  wanted: ReadinessCheck,
  overdue: boolean,
): Promise<Readiness> {
  const answer = await context.resolveDns?.(wanted.domain, wanted.nameservers);
  if (!answer) return notChecked("probe", "Probes are turned off.");
  const [address] = answer.state === "found" ? answer.addresses : [];
  if (address) return checkSite(context, { ...wanted, address }, overdue);
  const why =
    answer.state === "failed"
      ? `could not be asked for ${wanted.domain} (${answer.detail})`
      : `has no address for ${wanted.domain} yet`;
  return {
    status: overdue || answer.state === "failed" ? "unavailable" : "pending",
    message: `But DNS ${why}.`,
  };
}

async function checkSite(context: Context, wanted: ReadinessCheck, overdue: boolean): Promise<Readiness> {
  if (!context.probe) return notChecked("probe", "Probes are turned off.");
  const { domain, address, path, plain, port = plain ? 80 : 443 } = wanted;
  const probe = routeProber(context.probe, wanted.serverName);
  const target = { domain, host: address, port, tls: !plain, path };
  const seen = await visit(probe, target);
  const { result } = seen;
  if (result.state === "forbidden") return notChecked("probe", `${result.detail}.`);

  const url = urlOf(target);
  const next = [{ tool: "diagnose", args: { target: domain } }];
  const notYet = (what: string): Readiness => ({
    status: overdue ? "mismatch" : "pending",
    message: `But ${what}.`,
    next: overdue ? next : undefined,
  });
  if (result.state === "unreachable" || result.state === "unresolved") {
    const message = `But ${url} cannot be reached from here (${result.detail}), so it is not known to work.`;
    return { status: "unavailable", message, next };
  }
  if (result.state !== "answered") return notYet(`${url} gives no answer (${result.detail})`);
  const { status, certificate, untrusted, from } = result;
  if (wanted.proxied && !result.cdn) return notYet(`${url} is not answered through the CDN yet`);
  const isSecured = certificate?.coversDomain && certificate.expiresAt > Date.now();
  if (seen.target.tls && !isSecured && !wanted.anyCertificate)
    return notYet(`${url} has no valid certificate yet`);
  const failure = describeFailure(seen, result);
  if (failure || status >= 500) return notYet(failure ?? `${url} answers ${status}`);
  if (wanted.redirect) {
    const wrong = describeWrongRedirect(result, wanted.redirect);
    if (wrong) return notYet(`${url} ${wrong}`);
    const message = `${url} answers ${status}, to ${withoutQuery(wanted.redirect.location)}.${describeTrust(untrusted)}`;
    return { status: "confirmed", message, data: { url, status } };
  }
  if (from === "proxy" || from === "cdn") {
    const why = `${url} answers ${status}, with a page that the ${from === "cdn" ? "CDN" : "proxy"} also gives without a route`;
    return wanted.required && !overdue
      ? notYet(why)
      : { ...notChecked("probe", `${why}.`), status: "unavailable" };
  }
  // Before a move, an API's own 404 at `/` has to count, or it could never be moved.
  if (status === 404 && !wanted.required) {
    const why = `${url} answers 404, so no page is known to work there.`;
    return { ...notChecked("probe", why), status: "unavailable" };
  }
  return {
    status: "confirmed",
    message: `${url} answers ${status}.${wanted.anyCertificate ? "" : describeTrust(untrusted)}`,
    data: { url, status },
  };
}

function describeWrongRedirect(
  { status, location }: Answer,
  wanted: NonNullable<ReadinessCheck["redirect"]>,
): string | undefined {
  if (!location) return `answers ${status}, which is no redirect`;
  if (location !== new URL(wanted.location).href)
    return `redirects to ${withoutQuery(location)}, which is not the address or the query that was asked for`;
  const statuses = wanted.permanent ? [301, 308] : [302, 307];
  return statuses.includes(status) ? undefined : `redirects with ${status} instead of ${statuses[0]}`;
}

function withoutQuery(url: string): string {
  return url.replace(/[?#].*/s, "");
}
