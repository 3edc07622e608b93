import type { Connection } from "../config/types.ts";
import { codeOf, type FailureImpact, ProviderProblem } from "../core/problem.ts";
import type { Reason } from "../core/result.ts";
import { type ExchangeError, isClientCertificateRefused, MAX_REPLY_BYTES } from "./exchange.ts";
import { isWebPage, retryAfterMs } from "./reply.ts";
import type { Dialect, Reply } from "./types.ts";

const MAX_ERROR_LENGTH = 700;
const ACCESS_PROXY_FIX = "Check its url; behind an access proxy, give that proxy's headers with headersEnv.";

const REASON_BY_STATUS: Record<number, Reason> = {
  400: "invalid_arguments",
  401: "credential_rejected",
  403: "permission_denied",
  404: "not_found",
  409: "conflict",
  412: "conflict",
  413: "too_large",
  422: "invalid_arguments",
  429: "rate_limited",
};

/** A tunnel could not connect, and knows why. */
export abstract class TunnelFailure extends Error {
  abstract readonly reason: Reason;
  abstract readonly fix: string;
}

/** The error in a reply, if any. The status is checked before the body. */
export function problemInReply(
  reply: Reply,
  connection: Connection,
  dialect: Dialect,
  redact: (errorText: string) => string,
): ProviderProblem | undefined {
  const { status } = reply;
  const answered = `"${connection.name}" answered ${status}`;

  if (status >= 300 && status < 400) {
    // The query of a login redirect often carries a session token.
    const location = reply.headers.location?.split(/[?#]/)[0]?.slice(0, 200) ?? "nowhere";
    const message = `${answered}, a redirect to ${location}, which is never followed. ${ACCESS_PROXY_FIX}`;
    // 303 is how a server says that it has acted on a write.
    return new ProviderProblem("unexpected_response", message, {
      status,
      impact: status === 303 ? "finished" : "none",
    });
  }
  if (status < 300) {
    if (!isWebPage(reply)) return undefined;
    const message = `${answered} with a web page instead of its API. ${ACCESS_PROXY_FIX}`;
    return new ProviderProblem("unexpected_response", message, { status, impact: "unknown" });
  }

  const fromApi = !isWebPage(reply);
  const explained = fromApi ? dialect.explain(reply, connection) : {};
  // A proxy's 404 page must not count as proof that a resource is gone.
  const byStatus = status === 404 && !fromApi ? "unexpected_response" : REASON_BY_STATUS[status];
  const reason = explained.reason ?? byStatus ?? "upstream_error";
  const errorText = fromApi ? (explained.message ?? reply.text) : "a web page instead of its API.";
  // Redact before truncating, which could leave an unrecognisable part of a secret.
  const shown = redact(errorText.slice(0, 20 * MAX_ERROR_LENGTH))
    .slice(0, MAX_ERROR_LENGTH)
    .trim();
  const wait = retryAfterMs(reply) ?? explained.retryAfterMs;
  const advice = reason === "rate_limited" ? adviceToWait(wait) : adviceFor(reason, reply, fromApi);
  const message = [`${answered}: ${asSentence(shown || "no explanation")}`, advice];
  return new ProviderProblem(reason, message.join(" ").trim(), {
    status,
    impact: explained.impact ?? impactOf(status),
    code: explained.code,
    choices: explained.choices,
    retryAfterMs: wait,
  });
}

function asSentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

/** A status above 500 usually comes from a proxy, and the provider may still be working on the request. */
function impactOf(status: number): FailureImpact {
  if (status < 500) return "none";
  return status === 500 ? "finished" : "unknown";
}

function adviceToWait(waitMs: number | undefined): string {
  return waitMs === undefined ? "Try again later." : `Try again in ${Math.ceil(waitMs / 1000)} s.`;
}

function adviceFor(reason: Reason, reply: Reply, fromApi: boolean): string {
  if (!fromApi && reply.status < 500) return ACCESS_PROXY_FIX;
  if (reason === "credential_rejected") return "A person must give this connection a valid token.";
  return "";
}

export function describeFailure(
  error: ExchangeError,
  connection: Connection,
  cancelled: boolean,
): ProviderProblem {
  const name = `"${connection.name}"`;
  const problem = (reason: Reason, message: string) =>
    new ProviderProblem(reason, message, { impact: error.impact });

  switch (error.failure) {
    case "aborted":
      if (cancelled) return problem("interrupted", "The call was cancelled.");
      return problem(
        "timeout",
        `${name} did not answer within ${connection.timeoutMs} ms. Check that it is up, or raise its timeoutMs.`,
      );
    case "too_large":
      return problem(
        "too_large",
        `The reply of ${name} is above the limit of ${MAX_REPLY_BYTES / 2 ** 20} MiB.`,
      );
    case "cut_off":
      return problem("network_error", `The reply of ${name} was cut off before its end.`);
    case "lost":
      return problem(
        "network_error",
        `The request reached ${name}, but the reply was lost (${error.message}).`,
      );
    case "unreachable": {
      const { cause } = error;
      const { reason, fix } = cause instanceof TunnelFailure ? cause : explainUnreachable(cause, connection);
      const address = connection.socketPath ?? connection.url;
      // OpenSSL's own message is a line of its source paths and error numbers.
      const said = codeOf(cause)?.startsWith("ERR_SSL_") ? codeOf(cause) : error.message;
      return problem(reason, `Could not connect to ${name} at ${address} (${said}). ${fix}`);
    }
  }
}

function explainUnreachable(
  cause: unknown,
  { socketPath, certPath }: Connection,
): { reason: Reason; fix: string } {
  const code = codeOf(cause) ?? "";
  const unreachable = (fix: string) => ({ reason: "network_error" as const, fix });
  if (certPath && isClientCertificateRefused(cause)) {
    const fix = `The client certificate was refused. Put one that the server's authority has signed into ${certPath}.`;
    return { reason: "credential_rejected", fix };
  }
  if (/CERT|SIGNATURE/.test(code)) {
    return unreachable(
      certPath
        ? `The server's certificate must be current, name the url's host, and be signed by ca.pem in ${certPath}.`
        : "Renew its certificate or, for a private authority, set caFile.",
    );
  }
  if (socketPath && code === "EACCES") {
    return unreachable(
      "Add the user that runs Stackhand to the socket's group, and log in again. In a container, use --group-add.",
    );
  }
  if (socketPath && code === "ENOENT") {
    return unreachable(
      "The socket does not exist. Check its url and that it is running. In a container, mount the socket.",
    );
  }
  return unreachable("Check its url and that it is running.");
}
