import {
  type AuthInfo,
  createMcpHandler,
  isLegacyRequest,
  type McpServer,
  ProtocolErrorCode,
} from "@modelcontextprotocol/server";
import { readMessages } from "./body.ts";
import type { HttpContext } from "./host-guard.ts";
import { LegacyEndpoint } from "./legacy.ts";
import { Refusal } from "./refusal.ts";
import type { Sender, Sessions } from "./session.ts";

/** Streamable HTTP in either protocol revision, chosen for each request. */
export class Endpoint {
  private readonly legacy: LegacyEndpoint;
  /** The SDK passes a request's `authInfo` to its single factory, which uses it to look up that request's factory. */
  private readonly factories = new WeakMap<AuthInfo, () => McpServer>();
  private readonly modern = createMcpHandler(({ authInfo }) => this.makeServer(authInfo), {
    legacy: "reject",
  });

  constructor(sessions: Sessions) {
    this.legacy = new LegacyEndpoint(sessions);
  }

  /** Handles a POST or DELETE from an authenticated caller. */
  async serve(c: HttpContext, sender: Sender, makeServer: () => McpServer): Promise<Response> {
    if (c.req.method === "DELETE") return this.legacy.end(c, sender);

    const parsedBody = await readMessages(c);
    if (!/^application\/json\s*(;|$)/i.test(c.req.header("content-type") ?? "")) {
      throw new Refusal(415, "Send the body as Content-Type: application/json.", {
        rpcCode: ProtocolErrorCode.InvalidRequest,
      });
    }
    if (await isLegacyRequest(c.req.raw, parsedBody))
      return this.legacy.post(c, parsedBody, sender, makeServer);
    const authInfo = { token: "", clientId: sender.caller, scopes: [] };
    this.factories.set(authInfo, makeServer);
    return this.modern.fetch(c.req.raw, { parsedBody, authInfo });
  }

  close(): Promise<void> {
    return this.modern.close();
  }

  private makeServer(authInfo: AuthInfo | undefined): McpServer {
    const make = authInfo && this.factories.get(authInfo);
    if (!make) throw new Error("A request reached the MCP handler without its caller");
    return make();
  }
}
