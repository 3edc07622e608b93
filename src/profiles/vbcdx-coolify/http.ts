import { createMcpHandler } from "@modelcontextprotocol/server";
import { Hono } from "hono";
import type { Environment } from "../../config/types.ts";
import { messageOf } from "../../core/problem.ts";
import { readMessages } from "../../gateway/body.ts";
import { type App, listen, untilSignalled } from "../../gateway/listen.ts";
import { Refusal, refuse } from "../../gateway/refusal.ts";
import type { ServeFlags } from "../../gateway/settings.ts";
import { refusal } from "./answer.ts";
import type { Credentials } from "./call.ts";
import { CONTRACT, SERVICE, tools } from "./catalog.ts";
import { type HttpSettings, httpSettings } from "./http-settings.ts";
import { Service } from "./service.ts";
import { readSettings } from "./settings.ts";

const HOW_TO_SIGN_IN = "Send the Coolify token as: Authorization: Bearer <token>";

/** Serves until a signal arrives, then lets running writes reach the journal. */
export async function serveOverHttp(env: Environment, flags: ServeFlags): Promise<void> {
  const signalled = untilSignalled();
  const settings = httpSettings(env, flags);
  const service = new Service(readSettings(env, "info"), "http");
  const { engine } = service;
  const listener = await listen(routes(service, settings), settings);
  await engine.log.write("info", "listening", { url: `${listener.url}/mcp`, contract: CONTRACT });
  await signalled;
  await listener.close(() => service.drain());
  await engine.close();
}

function routes(service: Service, { allowedOrigins }: HttpSettings): App {
  const { log, redactor } = service.engine;
  const handler = createMcpHandler(
    ({ authInfo }) => service.createServer(fromHeader(service, authInfo?.token)),
    {
      legacy: "stateless",
    },
  );
  const app: App = new Hono();
  app.use((c, next) => {
    const origin = c.req.header("origin");
    if (origin === undefined || allowedOrigins.includes(URL.parse(origin)?.origin ?? "")) return next();
    throw new Refusal(
      403,
      "This Origin is not allowed. A person can add it to VBCDX_COOLIFY_HTTP_ALLOWED_ORIGINS.",
    );
  });
  app.get("/healthz", (c) =>
    c.json({ status: "ok", service: SERVICE, contract: CONTRACT, tools: tools.length }),
  );
  app.post("/mcp", async (c) => {
    // The credential gate checks the header, so that tools can be listed without one.
    const authInfo = { token: c.req.header("authorization") ?? "", clientId: "", scopes: [] };
    return handler.fetch(c.req.raw, { parsedBody: await readMessages(c), authInfo });
  });
  app.all("/mcp", (c) =>
    refuse(c, new Refusal(405, "Send MCP requests by POST.", { headers: { allow: "POST" } })),
  );
  app.notFound((c) => refuse(c, new Refusal(404, "There is nothing here. MCP is served at /mcp.")));
  app.onError((error, c) => {
    if (error instanceof Refusal) return refuse(c, error);
    if (c.env.incoming.errored) return refuse(c, new Refusal(400, "The request was cut off."));
    log.write("error", "request failed", { message: redactor.text(messageOf(error)) });
    return refuse(c, new Refusal(500, "Stackhand hit a bug. Its log has the details."));
  });
  return app;
}

function fromHeader({ engine }: Service, header: string | undefined): Credentials {
  return {
    async token() {
      if (!header) throw refusal("credential_missing", `The request has no credential. ${HOW_TO_SIGN_IN}`);
      const token = /^(?:bearer|token) +([!-~]+)$/i.exec(header)?.[1];
      if (token) return token;
      throw refusal("credential_malformed", `The Authorization header is not usable. ${HOW_TO_SIGN_IN}`);
    },
    caller: async (token) => `token:${(await engine.store()).sealer.digest([SERVICE, token])}`,
  };
}
