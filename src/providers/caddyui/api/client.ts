import type * as z from "zod";
import { hasReason, ProviderProblem } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Reply, Request } from "../../../transport/types.ts";
import { NO_SUCH_ROUTE } from "./dialect.ts";

export interface ApiRequest extends Request {
  /** The Caddy server that the request is for. Without one, CaddyUI assumes server 1. */
  serverId?: number;
}

const API = "/api/v1/";

const REJECTION_REASONS: Record<string, string> = {
  login: "it is wrong, expired or revoked. A person must make a new one at /api-tokens",
  setup: "this CaddyUI has no users yet. A person must finish its setup, then make a token at /api-tokens",
};

export function send(context: Context, request: ApiRequest): Promise<Reply> {
  return context.http
    .send(toHttpRequest(context, request))
    .catch((error) => rethrowWithCause(context, request, error));
}

export function fetchJson<Body>(
  context: Context,
  request: ApiRequest,
  shape: z.ZodType<Body>,
): Promise<Body> {
  return context.http
    .json(toHttpRequest(context, request), shape)
    .catch((error) => rethrowWithCause(context, request, error));
}

/** A version without the API has no tokens either, and redirects to its login page as if the token were wrong. */
async function rethrowWithCause(context: Context, { path }: ApiRequest, error: unknown): Promise<never> {
  if (path.startsWith(API) || !hasReason(error, "credential_rejected")) throw error;
  const probed = await valueOrProblem(send(context, { method: "GET", path: `${API}proxy-hosts` }));
  throw probed instanceof ProviderProblem && probed.code === NO_SUCH_ROUTE ? probed : error;
}

/**
 * Builds the request for a test that stores nothing. CaddyUI expects a form, and would read a JSON body as an empty
 * one.
 */
export function formCheck(path: string, fields: Record<string, string>, serverId?: number): ApiRequest {
  const body = { type: "application/x-www-form-urlencoded", text: String(new URLSearchParams(fields)) };
  return { method: "POST", path, body, serverId, mutates: false };
}

/** The path to which a 303 leads, if that is on CaddyUI itself. */
export function redirectPath({ connection }: Context, { status, headers }: Reply): string | undefined {
  if (status !== 303 || !headers.location || !URL.canParse(headers.location, connection.url))
    return undefined;
  const { origin, pathname } = new URL(headers.location, connection.url);
  return origin === new URL(connection.url).origin ? pathname : undefined;
}

function toHttpRequest(context: Context, { serverId, ...request }: ApiRequest): Request {
  return {
    ...request,
    headers: { ...request.headers, ...(serverId !== undefined && { cookie: `caddyui_server=${serverId}` }) },
    accepts(reply) {
      requireAuthenticated(context, reply);
      return request.accepts?.(reply) ?? false;
    },
  };
}

/** A bad token gets a redirect to the login page, never a 401. */
function requireAuthenticated(context: Context, reply: Reply): void {
  const page = /\/(login|setup)$/.exec(redirectPath(context, reply) ?? "")?.[1];
  if (!page) return;
  const message = `"${context.connection.name}" rejected the token: ${REJECTION_REASONS[page]}.`;
  throw new ProviderProblem("credential_rejected", message, { status: reply.status });
}
