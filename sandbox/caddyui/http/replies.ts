import type { Reply } from "../../kit/exchange.ts";

/** Thrown by a handler to answer with a JSON error. */
export class ApiError extends Error {
  readonly reply: Reply;

  constructor(status: number, error: string) {
    super(error);
    this.reply = { status, body: { error } };
  }
}

export function ok(body: unknown): Reply {
  return { status: 200, body };
}

/** Middleware and the router do not answer in JSON. */
export function plain(status: number, text: string): Reply {
  return { status, headers: { "content-type": "text/plain; charset=utf-8" }, body: `${text}\n` };
}

export function seeOther(location: string): Reply {
  return { status: 303, headers: { location } };
}

export function page(title: string, content = ""): Reply {
  const head = `<head><title>${title} - CaddyUI</title></head>`;
  return ok(`<!DOCTYPE html>\n<html>${head}<body><h1>${title}</h1>\n${content}\n</body></html>`);
}
