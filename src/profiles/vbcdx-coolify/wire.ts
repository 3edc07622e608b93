import type * as z from "zod";
import { ProviderProblem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import { parseReply } from "../../transport/reply.ts";
import type { Reply, Request } from "../../transport/types.ts";

const MAX_REPLY_BYTES = 2 * 1024 * 1024;

/** The client through which a tool calls Coolify. */
export interface Api {
  context: Context;
  /** Sends the tool's own request, which the envelope reports. */
  send(json?: unknown): Promise<Reply>;
  json<Body>(shape: z.ZodType<Body>, json?: unknown): Promise<Body>;
  /** Sends an additional read, which the envelope does not report. */
  get<Body>(request: Omit<Request, "method">, shape: z.ZodType<Body>): Promise<Body>;
}

/** The requests of one call: none is retried, and all share one deadline. */
export class Wire {
  attempted = false;
  /** The HTTP status of the reply to the tool's own request. */
  status: number | undefined;
  private readonly limits: Request["limits"];

  constructor(
    private readonly request: Request,
    deadline: number,
  ) {
    this.limits = { attempts: 1, replyBytes: MAX_REPLY_BYTES, deadline };
  }

  /** The engine supplies the context, and so decides whether the client may write. */
  createApi(context: Context): Api {
    const { limits } = this;
    const send = (json?: unknown) => this.record(context.http.send({ ...this.request, json, limits }));
    return {
      context: {
        ...context,
        http: {
          send: (request) => context.http.send({ ...request, limits }),
          json: (request, shape) => context.http.json({ ...request, limits }, shape),
        },
      },
      send,
      json: async (shape, json) => parseReply(await send(json), shape, context.connection.name),
      get: (request, shape) => context.http.json({ ...request, method: "GET", limits }, shape),
    };
  }

  private async record(sending: Promise<Reply>): Promise<Reply> {
    try {
      const reply = await sending;
      this.attempted = true;
      this.status = reply.status;
      return reply;
    } catch (error) {
      if (error instanceof ProviderProblem) {
        this.attempted = true;
        this.status = error.status;
      }
      throw error;
    }
  }
}
