import { Hono } from "hono";
import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import type { App } from "../../gateway/listen.ts";
import { schemaOf } from "../../provider-api/schema.ts";
import { callTool } from "../../tools/call.ts";
import { listTools } from "../../tools/listing.ts";
import { tools } from "../../tools/registry.ts";
import { availableOperations } from "../../tools/searchable.ts";
import type { Runnable } from "../contract.ts";
import { bodyOf, OPERATOR, operatorScope } from "../operator.ts";

const READING_TOOLS = new Set(tools.filter(({ needs }) => needs === "read").map(({ name }) => name));

export function runnerRoutes(gateway: Gateway): App {
  const { engine } = gateway;
  const app: App = new Hono();

  app.post("/call", async (c) => {
    const { tool, args } = await bodyOf(c, { tool: z.string(), args: z.record(z.string(), z.unknown()) });
    // Do not audit the reads that render pages: they would flood the log.
    const isPlainRead = READING_TOOLS.has(tool) && args.reveal === undefined;
    const result = isPlainRead
      ? callTool(engine, tool, args, { caller: OPERATOR })
      : gateway.runnerFor(c, OPERATOR)(tool, args, {});
    return c.json(await result);
  });

  app.get("/tools", (c) => {
    const listed = listTools(engine, OPERATOR).map(
      ({ name, description, inputSchema, annotations }): Runnable => {
        const changing = annotations.destructiveHint ? "destructive" : "write";
        const effect = annotations.readOnlyHint ? "read" : changing;
        return { id: name, summary: description, effect, schema: inputSchema };
      },
    );
    return c.json(listed);
  });

  app.get("/operations/:id", async (c) => {
    const scope = operatorScope(gateway);
    const id = c.req.param("id");
    const operation = (await availableOperations(scope, id, undefined)).operations.find(
      (each) => each.id === id,
    );
    if (!operation) throw new Problem("not_found", `No connection has the operation "${id}".`);
    const handles = (await scope.connectAll()).filter(
      (handle) => handle.operation(id) || handle.mayDiscover(id),
    );
    const { summary, effect, args } = operation;
    const connections = handles.length > 1 ? handles.map(({ name }) => name) : undefined;
    const runnable: Runnable = { id, summary, effect, schema: schemaOf(args), connections };
    return c.json(scope.redactor.value(runnable));
  });
  return app;
}
