import { SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/server";
import { Hono } from "hono";
import { VERSION } from "../../core/version.ts";
import { checkConnection } from "../../engine/queries/health-check.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import type { App } from "../../gateway/listen.ts";
import { describeBridge } from "../../setup/bridge/probe.ts";
import { listTools } from "../../tools/listing.ts";
import type { Health, Status } from "../contract.ts";
import { OPERATOR, operatorScope } from "../operator.ts";

const RECENT_MS = 24 * 60 * 60_000;
/** The SDK's list has only the revisions with a handshake. */
const REVISIONS = ["2026-07-28", ...SUPPORTED_PROTOCOL_VERSIONS];

export function statusRoutes(gateway: Gateway): App {
  const { engine, store } = gateway;
  const app: App = new Hono();

  app.get("/status", async (c) => {
    const callers = await store.audit.callersSince(Date.now() - RECENT_MS);
    const status: Status = {
      version: VERSION,
      revisions: REVISIONS,
      toolCount: listTools(engine, LOCAL_AGENT).length,
      keyCount: (await store.keys.list()).length,
      connections: engine.connectionsFor(OPERATOR).map((connection) => ({
        name: connection.name,
        provider: connection.provider,
        address: connection.socketPath ?? describeBridge(connection, engine.redactor),
        capability: engine.capability(connection, LOCAL_AGENT),
        bridged: connection.bridge !== undefined,
      })),
      clients: callers.filter(({ name }) => name !== OPERATOR.name),
    };
    return c.json(status);
  });

  app.get("/connections/:name/health", async (c) => {
    const scope = operatorScope(gateway);
    const handle = await scope.connect(c.req.param("name"));
    const startedAt = Date.now();
    const { reachable, version, findings } = await checkConnection(scope, handle);
    const message = findings.map((finding) => `${finding.message} ${finding.fix}`).join(" ") || undefined;
    const health: Health = { healthy: reachable, ms: Date.now() - startedAt, version, message };
    return c.json(health);
  });
  return app;
}
