import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { isIP } from "node:net";
import { loopbackAddress } from "./loopback.ts";
import type { CaddyUiState, Upstream } from "./world.ts";

export interface Probe extends Upstream {
  latency_ms: number;
  error: string;
}

const LIMIT_MS = 5000;

/** A GET of `/` as CaddyUI would make it. Only loopback is really contacted. */
export async function probe(state: CaddyUiState, scheme: string, host: string, port: string): Promise<Probe> {
  const address = `${host}:${port}`;
  const began = Date.now();
  const { status = 200, failure } = state.upstreams[address] ?? (await tryUnlisted(scheme, host, port));
  const latency_ms = failure === "timeout" ? LIMIT_MS : Math.max(1, Date.now() - began);
  if (!failure) return { status, latency_ms, error: "" };
  const reason = {
    refused: `dial tcp ${address}: connect: connection refused`,
    timeout: "context deadline exceeded",
    unresolvable: `dial tcp: lookup ${host}: no such host`,
  }[failure];
  return { failure, latency_ms, error: `Get "${scheme}://${address}/": ${reason}` };
}

async function tryUnlisted(scheme: string, name: string, portText: string): Promise<Upstream> {
  const host = loopbackAddress(name);
  if (!host) return { failure: isIP(name) ? "refused" : "unresolvable" };
  const port = Number(portText);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) return { failure: "refused" };

  const request = scheme === "https" ? httpsRequest : httpRequest;
  const signal = AbortSignal.timeout(LIMIT_MS);
  return new Promise((resolve) => {
    // CaddyUI checks no certificate here.
    request({ host, port, signal, agent: false, rejectUnauthorized: false }, (response) => {
      resolve({ status: response.statusCode });
      response.destroy();
    })
      .on("error", () => resolve({ failure: signal.aborted ? "timeout" : "refused" }))
      .end();
  });
}
