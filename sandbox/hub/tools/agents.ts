import type { App } from "../model/app-types.ts";
import { findApp, requireApp, requireKnown } from "../model/apps.ts";
import { bridgedName, hasServer, visibleTools } from "../model/bridge.ts";
import type { Build } from "../model/options.ts";
import { type Call, OBJECT, STRING, type Tool, takes, takesApp, urnOf } from "./tool.ts";

function offers(app: App) {
  return {
    appUrn: app.urn,
    name: app.info.name,
    hasSkill: app.agent.skill !== undefined,
    hasOpenApi: app.agent.openapi !== undefined,
    hasMcp: hasServer(app),
  };
}

function apiOperations({ agent }: App) {
  return Object.entries(agent.openapi?.paths ?? {}).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId, summary }]) => ({
      name: operationId ?? `${method}${path.replace(/\W+/g, "_")}`,
      description: summary ?? `${method.toUpperCase()} ${path}`,
      source: "openapi",
      inputSchema: OBJECT,
    })),
  );
}

function listTools(call: Call) {
  const { world, args } = call;
  const app = requireApp(world, urnOf(call));
  const served = visibleTools(world, app).map(({ name, description = "", inputSchema = OBJECT }) => ({
    name,
    description,
    source: "mcp",
    inputSchema,
  }));
  const tools = [...served, ...apiOperations(app)].map((tool) => ({
    ...tool,
    name: bridgedName(app, tool.name),
  }));
  if (!args.tool || !world.settings.describesOneTool) {
    return { tools: tools.map(({ inputSchema, ...listed }) => listed) };
  }
  const tool = tools.find(({ name }) => name === args.tool || name === bridgedName(app, String(args.tool)));
  if (!tool) throw new Error(`App ${app.urn} has no tool ${args.tool}`);
  return { tool };
}

function skill(call: Call) {
  const urn = urnOf(call);
  const template = requireKnown(call.world, urn).agent.skill;
  const env = new Map(Object.entries(findApp(call.world, urn)?.env ?? {}));
  const content = template?.replace(/\$\{(\w+)\}/g, (literal, name: string) => env.get(name) ?? literal);
  return { content: content ?? "", available: content !== undefined };
}

export function agentTools({ describesOneTool }: Build): Tool[] {
  return [
    {
      name: "hub_list_agent_apps",
      description: "Lists the installed apps that offer a skill, an API description or tools.",
      inputSchema: takes(),
      needs: "read",
      run: ({ world, key }) => ({
        apps: world.state.apps
          .filter(({ urn }) => !key.deniedApps.includes(urn))
          .map(offers)
          .filter(({ hasSkill, hasOpenApi, hasMcp }) => hasSkill || hasOpenApi || hasMcp),
      }),
    },
    {
      name: "hub_get_app_skill",
      description: "Returns an app's instructions for agents.",
      inputSchema: takesApp(),
      needs: "read",
      action: "view",
      run: skill,
    },
    {
      name: "hub_get_app_openapi",
      description: "Returns an app's OpenAPI document.",
      inputSchema: takesApp(),
      needs: "read",
      action: "view",
      run(call) {
        const { openapi } = requireKnown(call.world, urnOf(call)).agent;
        return { spec: openapi ? JSON.stringify(openapi) : "", available: openapi !== undefined };
      },
    },
    {
      name: "hub_list_app_tools",
      description: "Lists the tools that an app offers.",
      inputSchema: takesApp({}, describesOneTool ? { tool: STRING } : {}),
      needs: "read",
      action: "view",
      run: listTools,
    },
  ];
}
