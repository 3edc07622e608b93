import http from "node:http";
import https from "node:https";
import { checkServerIdentity, TLSSocket } from "node:tls";
import ipaddr from "ipaddr.js";
import { codeOf, messageOf } from "../core/problem.ts";
import { type DnsAnswer, queryDns } from "./dns.ts";

const PROBE_TIMEOUT_MS = 5000;
const PRIVATE_RANGES = ["loopback", "private", "uniqueLocal", "carrierGradeNat"];
/** Cloud metadata services that live outside the link-local ranges. */
const METADATA_ADDRESSES = ["100.100.100.200", "fd00:ec2::254"];

export interface ProbeTarget {
  /** The name to ask for, as Host and as SNI. */
  domain: string;
  /** Where to connect: a name or an address that a provider reported. */
  host: string;
  port: number;
  tls: boolean;
  /** The path of a URL that a provider reported; `/` unless given. */
  path?: string;
}

export interface SeenCertificate {
  /** Milliseconds since the epoch. */
  issuedAt: number;
  expiresAt: number;
  coversDomain: boolean;
}

export type ProbeResult =
  /** `untrusted` says why this machine does not trust the certificate. */
  | { state: "answered"; status: number; empty: boolean; untrusted?: string; certificate?: SeenCertificate }
  | {
      state: "unresolved" | "forbidden" | "unreachable" | "no_handshake" | "no_answer";
      detail: string;
      /** The system's error code. */
      code?: string;
    };

/** Sends a `GET` as a visitor would, with no credential, and returns no body. */
export type Prober = (target: ProbeTarget) => Promise<ProbeResult>;

/** Looks up a name with the resolver or, to bypass caches, on its zone's name servers. */
export type DnsResolver = (name: string, nameservers?: string[]) => Promise<DnsAnswer>;

/** Configured `dnsServers` replace both the system's resolver and any zone's name servers. */
export function createDnsResolver(ownHosts: readonly string[], dnsServers: readonly string[]): DnsResolver {
  return async (name, nameservers) => {
    if (dnsServers.length > 0 || !nameservers) return queryDns(dnsServers, name);
    const servers: string[] = [];
    for (const address of (await Promise.all(nameservers.map((host) => resolve(host)))).flat()) {
      if (await mayProbe(address, ownHosts)) servers.push(address);
    }
    if (servers.length > 0) return queryDns(servers, name);
    return { state: "failed", detail: "no name server has an address that may be queried" };
  };
}

/** `ownHosts` are the connections' hosts: only if one of them is private may a probe go to a private address. */
export function createProber(ownHosts: readonly string[], dnsServers: readonly string[] = []): Prober {
  return async (target) => {
    const isPublicName = target.host === target.domain && !ipaddr.isValid(target.host);
    const addresses = await resolve(target.host, isPublicName ? dnsServers : []);
    if (addresses.length === 0) return { state: "unresolved", detail: `${target.host} does not resolve` };

    let result: ProbeResult = {
      state: "forbidden",
      detail: `${target.host} is at an address that is never probed`,
    };
    for (const address of addresses) {
      if (!(await mayProbe(address, ownHosts))) continue;
      // Connect to the checked address, so that a second DNS lookup cannot redirect the probe.
      result = await visit(address, target);
      if (result.state !== "unreachable") break;
    }
    return result;
  };
}

export async function mayProbe(address: string, ownHosts: readonly string[]): Promise<boolean> {
  const parsed = ipaddr.process(address);
  if (METADATA_ADDRESSES.includes(parsed.toString())) return false;
  if (parsed.range() === "unicast") return true;
  if (!isPrivate(address)) return false;
  const own = await Promise.all(ownHosts.map((host) => resolve(host)));
  return own.flat().some(isPrivate);
}

function isPrivate(address: string): boolean {
  return PRIVATE_RANGES.includes(ipaddr.process(address).range());
}

async function resolve(host: string, dnsServers: readonly string[] = []): Promise<string[]> {
  const lookup = await queryDns(dnsServers, host.replace(/^\[|\]$/g, ""));
  return lookup.state === "found" ? lookup.addresses : [];
}

function certificateOn(socket: TLSSocket, domain: string): SeenCertificate {
  const certificate = socket.getPeerCertificate();
  return {
    issuedAt: Date.parse(certificate.valid_from),
    expiresAt: Date.parse(certificate.valid_to),
    coversDomain: checkServerIdentity(domain, certificate) === undefined,
  };
}

function visit(address: string, { domain, port, tls, path }: ProbeTarget): Promise<ProbeResult> {
  return new Promise((done) => {
    let stage: "unreachable" | "no_handshake" | "no_answer" = "unreachable";
    const options: https.RequestOptions = {
      host: address,
      port,
      path,
      servername: ipaddr.isValid(domain) ? "" : domain,
      headers: { host: port === (tls ? 443 : 80) ? domain : `${domain}:${port}`, "user-agent": "stackhand" },
      agent: false,
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
      // The probe reports on the certificate instead of rejecting it, and sends no secret.
      rejectUnauthorized: false,
    };
    const request = (tls ? https : http).get(options, ({ statusCode = 0, headers, socket }) => {
      const secured = socket instanceof TLSSocket ? socket : undefined;
      done({
        state: "answered",
        status: statusCode,
        empty: headers["content-length"] === "0",
        untrusted: secured?.authorized === false ? String(secured.authorizationError) : undefined,
        certificate: secured && certificateOn(secured, domain),
      });
      request.destroy();
    });
    request.on("socket", (socket) => {
      socket.once("connect", () => {
        stage = tls ? "no_handshake" : "no_answer";
      });
      socket.once("secureConnect", () => {
        stage = "no_answer";
      });
    });
    request.on("error", (error) => {
      const cause = options.signal?.aborted ? `nothing within ${PROBE_TIMEOUT_MS / 1000} s` : codeOf(error);
      done({
        state: stage,
        detail: `${address} port ${port}: ${cause ?? messageOf(error)}`,
        code: codeOf(error),
      });
    });
  });
}
