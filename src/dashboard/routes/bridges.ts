import { Hono } from "hono";
import type { Connection } from "../../config/types.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import type { Engine } from "../../engine/runtime/engine.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import type { App } from "../../gateway/listen.ts";
import { bridgeNamed, describeBridge, describeTools, probeBridge } from "../../setup/bridge/probe.ts";
import type { BridgeRow } from "../contract.ts";
import { OPERATOR } from "../operator.ts";

const MAX_DESCRIPTION_LENGTH = 300;

export function bridgeRoutes({ engine }: Gateway): App {
  const bridges = engine.connectionsFor(OPERATOR).filter(({ bridge }) => bridge);
  const app: App = new Hono();

  // Listing does not start any server.
  app.get("/bridges", async (c) => c.json(await Promise.all(bridges.map((each) => rowOf(engine, each)))));

  app.post("/bridges/:name/probe", async (c) => {
    const connection = bridgeNamed(bridges, c.req.param("name"));
    // The returned row reports any failure.
    await probeBridge(engine, connection).catch(() => {});
    return c.json(await rowOf(engine, connection));
  });
  return app;
}

async function rowOf(engine: Engine, connection: Connection): Promise<BridgeRow> {
  const { redactor } = engine;
  const { answeredAt, lastError, listed } = (await engine.connect(connection)).toolServer ?? {};
  const answered = answeredAt === undefined ? "untried" : "answering";
  return {
    name: connection.name,
    server: describeBridge(connection, redactor),
    capability: engine.capability(connection, LOCAL_AGENT),
    state: lastError && lastError.at >= (answeredAt ?? 0) ? "failing" : answered,
    answeredAt,
    lastError,
    tools:
      listed &&
      describeTools(connection, listed, redactor).map((tool, index) => ({
        ...tool,
        description: redactor.text(listed[index]?.description ?? "").slice(0, MAX_DESCRIPTION_LENGTH),
      })),
  };
}
