import type { Context } from "../../provider-api/context.ts";
import type { ReadinessCheck } from "../../provider-api/sequence.ts";
import type { Check } from "../../provider-api/write.ts";
import { describeTrust, probeNameFor } from "../../provider-kit/site-check.ts";
import { holdsAddress } from "../../topology/match.ts";

/** Two minutes with the usual `settleMs`. */
const TIMEOUT_FACTOR = 24;

/** Without a status, nothing could be seen. */
type Seen = Partial<Pick<Check, "status" | "data" | "unchecked" | "next">> & { message: string };

/** Adds to a write's own confirmation whether visitors get what it was for. */
export async function checkReadiness(
  context: Context,
  awaited: ReadinessCheck,
  own: Check,
  since: number,
): Promise<Check> {
  const overdue = Date.now() - since >= context.connection.settleMs * TIMEOUT_FACTOR;
  const look = awaited.what === "dns" ? lookAtDns : lookAtSite;
  const seen = await look(context, { ...awaited, domain: probeNameFor(awaited.domain) }, overdue);
  const unchecked = (own.unchecked ?? []).filter(({ source }) => source !== awaited.what);
  return {
    ...own,
    ...seen,
    message: `${own.message} ${seen.message}`.trim(),
    data: { ...own.data, ...seen.data },
    unchecked: [...unchecked, ...(seen.unchecked ?? [])],
  };
}

function unseen(source: string, message: string): Seen {
  return { message: "", unchecked: [{ source, message }] };
}

/** A resolver would remember a miss, so the zone's own name servers are asked. */
async function lookAtDns({ resolveDns }: Context, awaited: ReadinessCheck, overdue: boolean): Promise<Seen> {
  const { domain, address, nameservers } = awaited;
  if (awaited.unwritten)
    return { status: "unavailable", message: `But the records of ${domain} do not lead to ${address} yet.` };
  const lookup = await resolveDns?.(domain, nameservers);
  if (!lookup) return unseen("dns", "Probes are turned off.");
  if (lookup.state === "failed")
    return unseen("dns", `The name servers could not be asked: ${lookup.detail}.`);
  if (lookup.state === "found" && lookup.addresses.some((ip) => holdsAddress(ip, address))) {
    return { status: "confirmed", message: `DNS gives ${address} for ${domain}.` };
  }
  return {
    status: overdue ? "unavailable" : "pending",
    message: `DNS does not give ${address} for ${domain} yet.`,
  };
}

async function lookAtSite(
  { probe }: Context,
  { domain, address }: ReadinessCheck,
  overdue: boolean,
): Promise<Seen> {
  const result = await probe?.({ domain, host: address, port: 443, tls: true });
  if (!result) return unseen("probe", "Probes are turned off.");
  if (result.state === "forbidden") return unseen("probe", `${result.detail}.`);

  const url = `https://${domain}/`;
  const next = [{ tool: "diagnose", args: { target: domain } }];
  const notYet = (what: string): Seen => ({
    status: overdue ? "mismatch" : "pending",
    message: `But ${url} ${what}.`,
    next: overdue ? next : undefined,
  });
  if (result.state === "unreachable" || result.state === "unresolved") {
    const message = `But ${url} cannot be reached from here (${result.detail}), so it is not known to work.`;
    return { status: "unavailable", message, next };
  }
  if (result.state !== "answered") return notYet(`gives no answer (${result.detail})`);
  const { status, certificate, untrusted } = result;
  if (!certificate?.coversDomain || certificate.expiresAt < Date.now())
    return notYet("has no valid certificate yet");
  if (status >= 500) return notYet(`answers ${status}`);
  if (status === 404) {
    const why = `${url} answers 404, as the proxy also does for a name that it does not route.`;
    return { ...unseen("probe", why), status: "unavailable" };
  }
  return {
    status: "confirmed",
    message: `${url} answers ${status}.${describeTrust(untrusted)}`,
    data: { url, status },
  };
}
