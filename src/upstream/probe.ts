import dns from "node:dns/promises";
import http from "node:http";
import https from "node:https";
import { TLSSocket } from "node:tls";
import ipaddr from "ipaddr.js";
import { codeOf, messageOf } from "../core/problem.ts";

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
}

export type ProbeResult =
  /** `untrusted` says why this machine does not trust the certificate. */
  | { state: "answered"; status: number; empty: boolean; untrusted?: string }
  | { state: "unresolved" | "forbidden" | "unreachable" | "no_handshake" | "no_answer"; detail: string };

/** Sends `GET /` as a visitor would, with no credential, and returns no body. */
export type Prober = (target: ProbeTarget) => Promise<ProbeResult>;

/** `ownHosts` are the connections' hosts: only if one of them is private may a probe go to a private address. */
export function createProber(ownHosts: readonly string[]): Prober {
  return async (target) => {
    let addresses: string[];
    try {
      addresses = await resolve(target.host);
    } catch (error) {
      return { state: "unresolved", detail: `${target.host} does not resolve (${codeOf(error)})` };
    }

    let result: ProbeResult = {
      state: "forbidden",
      detail: `${target.host} is at an address that is never probed`,
    };
    for (const address of addresses) {
      if (!(await mayProbe(address, ownHosts))) continue;
      // To the address that was checked, so that a second look-up cannot lead elsewhere.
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
  const own = await Promise.all(ownHosts.map((host) => resolve(host).catch(() => [])));
  return own.flat().some(isPrivate);
}

function isPrivate(address: string): boolean {
  return PRIVATE_RANGES.includes(ipaddr.process(address).range());
}

async function resolve(host: string): Promise<string[]> {
  const found = await dns.lookup(host.replace(/^\[|\]$/g, ""), { all: true });
  return found.map(({ address }) => address);
}

function visit(address: string, { domain, port, tls }: ProbeTarget): Promise<ProbeResult> {
  return new Promise((done) => {
    let stage: "unreachable" | "no_handshake" | "no_answer" = "unreachable";
    const options: https.RequestOptions = {
      host: address,
      port,
      servername: ipaddr.isValid(domain) ? "" : domain,
      headers: { host: port === (tls ? 443 : 80) ? domain : `${domain}:${port}`, "user-agent": "stackhand" },
      agent: false,
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
      // Trust is what the probe reports on, and it sends nothing worth protecting.
      rejectUnauthorized: false,
    };
    const request = (tls ? https : http).get(options, ({ statusCode = 0, headers, socket }) => {
      const untrusted = socket instanceof TLSSocket && !socket.authorized;
      done({
        state: "answered",
        status: statusCode,
        empty: headers["content-length"] === "0",
        untrusted: untrusted ? String(socket.authorizationError) : undefined,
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
      done({ state: stage, detail: `${address} port ${port}: ${cause ?? messageOf(error)}` });
    });
  });
}
