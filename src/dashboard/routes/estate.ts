import { Hono } from "hono";
import type { EstateMap } from "../../core/estate-map.ts";
import { PATIENCE_MS } from "../../engine/diagnose.ts";
import { surveyEstate } from "../../engine/estate.ts";
import { mapEstate } from "../../estate/map.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import type { App } from "../../gateway/listen.ts";
import type { Abilities } from "../contract.ts";
import { operatorScope } from "../operator.ts";

export function estateRoutes(gateway: Gateway): App {
  const app: App = new Hono();

  app.get("/map", async (c) => {
    const scope = operatorScope(gateway);
    const { estate, unchecked } = await surveyEstate(scope, { fresh: true, patienceMs: PATIENCE_MS });
    const drawn = await mapEstate(estate);
    const map: EstateMap = { ...drawn, unchecked: [...unchecked, ...drawn.unchecked] };
    return c.json(scope.redactor.value(map));
  });

  app.get("/connections/:name/kinds/:kind", async (c) => {
    const scope = operatorScope(gateway);
    const link = await scope.link(c.req.param("name"));
    const kind = link.kind(c.req.param("kind"));
    const members = { metrics: kind.metrics, logs: kind.logs, env: kind.variables, history: kind.history };
    const mayWrite = scope.can(link, "write");
    const abilities: Abilities = {
      views: (["metrics", "logs", "env", "history"] as const).filter((view) => members[view]),
      actions: mayWrite ? Object.keys(kind.control ?? {}) : [],
      deploys: mayWrite && kind.deploy !== undefined,
    };
    return c.json(abilities);
  });
  return app;
}
