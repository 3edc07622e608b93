import type { Reply, SimRequest } from "../../kit/exchange.ts";

/** Thrown to leave a handler early with this reply. */
export class Refusal extends Error {
  readonly reply: Reply;

  constructor(reply: Reply) {
    super(`HTTP ${reply.status}`);
    this.reply = reply;
  }
}

export const ok = (body: unknown): Reply => ({ status: 200, body });
export const created = (body: unknown): Reply => ({ status: 201, body });

export function refuse(status: number, message: string, more: object = {}): never {
  throw new Refusal({ status, body: { message, ...more } });
}

/** `errors` deliberately has no fixed shape: Coolify's varies by route. */
export function invalid(errors: Record<string, string | string[]> | string[]): never {
  refuse(422, "Validation failed.", { errors });
}

export function wantsJson(request: SimRequest): boolean {
  return /[/+]json/.test(request.headers.accept?.split(",")[0] ?? "");
}

/** Errors raised by the framework are an HTML page unless the client asked for JSON. */
export function frameworkError(request: SimRequest, status: number, message: string): Reply {
  const page = `<!DOCTYPE html><html lang="en"><body><h1>${status}</h1><p>${message}</p></body></html>`;
  return { status, body: wantsJson(request) ? { message } : page };
}

export function crash(request: SimRequest): never {
  throw new Refusal(frameworkError(request, 500, "Server Error"));
}
