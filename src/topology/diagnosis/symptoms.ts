import { HOPS } from "../../provider-api/role.ts";
import type { ProbeResult } from "../../transport/probe.ts";
import { isPublic } from "../addresses.ts";
import { hasRole } from "../node.ts";
import { isGatewayError, isServed, isSilent, type Site, type SiteProbe } from "./site.ts";
import type { Observation, Trace } from "./trace.ts";

const UP_TO_THE_PROXY = HOPS.slice(HOPS.indexOf("zone"), HOPS.indexOf("certificate"));
const FROM_THE_BALANCER = HOPS.slice(HOPS.indexOf("load_balancer")).filter((hop) => hop !== "certificate");

type Answer = Extract<ProbeResult, { state: "answered" }>;

/** Turns probe results into findings. `misdirected` lists the addresses that are already known to be wrong. */
export async function checkProbeResults(trace: Trace, site: Site, misdirected: string[]): Promise<void> {
  const probeResults = (await site.probeResults).filter(({ host }) => !misdirected.includes(host));
  for (const probe of probeResults) for (const symptom of symptomsOf(trace, site, probe)) trace.find(symptom);
  trace.served = probeResults.some(({ result }) => isServed(result));

  const results = probeResults.map(({ result }) => result);
  const untried = results.filter((result) => result.state !== "answered" && !isSiteFailure(result));
  for (const result of untried) if ("detail" in result) trace.note("probe", `Not probed: ${result.detail}.`);
  const seen = results.some((result) => result.state === "answered");
  if (site.tls && site.serving.length > 0 && ![...trace.nodes].some(hasRole("certificate"))) {
    if (seen) trace.pass("certificate", site.domain);
    else trace.markUnchecked("certificate", site.domain);
  }
}

function isSiteFailure(result: ProbeResult): boolean {
  return isSilent(result) || result.state === "no_handshake" || result.state === "no_answer";
}

function symptomsOf(trace: Trace, site: Site, { host, result }: SiteProbe): Observation[] {
  const { domain, port, serving } = site;
  const faults: (Omit<Observation, "ref"> & { ref?: string })[] = [];
  if (result.state === "unreachable" && isSilent(result)) {
    const refused = result.code === "ECONNREFUSED";
    faults.push({
      hop: refused ? "proxy" : "firewall",
      evidence: `No connection to ${domain} from here (${result.detail}).`,
      fix: refused
        ? `Start the proxy at ${host}: nothing listens on port ${port}.`
        : `Check that ${host} is up, and that no firewall on it or in front of it drops port ${port}.`,
      follows: UP_TO_THE_PROXY,
    });
  }
  if (result.state === "no_handshake") {
    faults.push({
      hop: "certificate",
      evidence: `The proxy offers no certificate for ${domain} (${result.detail}).`,
      fix: "Read the proxy's log: issuing one needs the right record, and ports 80 and 443 open.",
      follows: [...UP_TO_THE_PROXY, "certificate", "route"],
    });
  }
  if (result.state === "answered") faults.push(...certificateFaults(trace, domain, host, result));

  const [node] = serving;
  const failing = isGatewayError(result) || (result.state === "answered" && result.status >= 500);
  if (failing && node) {
    const answer =
      result.state === "answered" ? `answers ${result.status}` : "accepts the request but never answers";
    const [application] = [node, ...trace.topology.needs(node)].filter(hasRole("application"));
    const isBackendDown = hasRole("route")(node) && isGatewayError(result);
    const backends = node.resource.wiring?.upstreams?.join(", ") || "its backend";
    faults.push({
      hop: isBackendDown ? "upstream" : "application",
      ref: isBackendDown ? node.ref : (application ?? node).ref,
      evidence: `${domain} ${answer}${isBackendDown ? `: the proxy gets nothing from ${backends}` : ""}.`,
      fix: application
        ? { tool: "logs", args: { target: application.ref } }
        : `Check that something runs at ${backends}, and that the route has the right port.`,
      follows: FROM_THE_BALANCER,
    });
  }
  return faults.map((fault) => ({ ...fault, ref: fault.ref ?? domain, symptom: true }));
}

function certificateFaults(trace: Trace, domain: string, host: string, { certificate, untrusted }: Answer) {
  if (!certificate) return [];
  const fault = (what: string, warning = false): Omit<Observation, "ref">[] => [
    {
      hop: "certificate",
      evidence: `The certificate that ${domain} presents ${what}.`,
      fix: "Renew or replace it. If the proxy issues it, its log says why that fails.",
      warning,
      follows: ["zone", "record", "firewall", "certificate", "route"],
    },
  ];
  if (certificate.expiresAt < Date.now()) {
    return fault(`expired on ${new Date(certificate.expiresAt).toISOString().slice(0, 10)}`);
  }
  if (!certificate.coversDomain) return fault("is for another name");
  if (untrusted && isPublic(host)) return fault(`is not trusted here (${untrusted})`, true);
  // A private site may use a private certificate authority.
  if (untrusted)
    trace.note("trust", `This machine does not trust the issuer of the certificate (${untrusted}).`);
  return [];
}
