import { parse as parseYaml } from "yaml";
import { isRecord } from "../../kit/exchange.ts";
import type { App, Json } from "../model/app-types.ts";
import { CUSTOM_STORE } from "../model/appliance.ts";
import { findApp, newApp, newInfo, requireAppCoded, splitUrn } from "../model/apps.ts";
import { coded, invalidBody } from "../model/errors.ts";
import { type Call, OBJECT, OK, STRING, slugOf, type Tool, takes, takesApp, text, urnOf } from "./tool.ts";

const EDITABLE = ["name", "short_desc", "author", "source", "version"];

function isService(value: unknown): value is Json {
  return isRecord(value) && typeof value.name === "string" && typeof value.image === "string";
}

/** The Hub's own list of services. Compose's map of them is refused. */
function definition({ config }: Json): { compose: Json; port: number | undefined } {
  const services = isRecord(config) ? config.services : undefined;
  if (!isRecord(config) || !Array.isArray(services) || services.length === 0 || !services.every(isService)) {
    throw invalidBody();
  }
  const port = services.find(({ isMain }) => isMain)?.internalPort;
  return { compose: structuredClone(config), port: port === undefined ? undefined : Number(port) };
}

function customApp(call: Call): App {
  const urn = urnOf(call);
  if (splitUrn(urn).appStoreSlug !== CUSTOM_STORE) throw coded("CUSTOM_APP_ERROR_NOT_CUSTOM", { urn });
  return requireAppCoded(call.world, urn);
}

function create({ world, args }: Call) {
  const name = text(args.name);
  const appName = slugOf(name);
  const urn = `${appName}:${CUSTOM_STORE}`;
  if (findApp(world, urn)) throw coded("CUSTOM_APP_ERROR_DUPLICATE_NAME", { name });
  const { compose, port } = definition(args);
  const info = newInfo(urn, { name, port, short_desc: "A custom app" });
  world.state.apps.push(newApp(world, { urn, info, compose, agent: {} }));
  return { appUrn: urn, appName, storeId: CUSTOM_STORE };
}

function describe(call: Call) {
  const { info } = customApp(call);
  const data = text(call.args.data);
  const [, frontMatter = "", description = data] = /^---\n(.*?)\n---\n?(.*)$/s.exec(data) ?? [];
  const fields: unknown = parseYaml(frontMatter);
  const edits = Object.entries(isRecord(fields) ? fields : {})
    .filter(([name]) => EDITABLE.includes(name))
    .map(([name, value]) => [name, String(value)]);
  Object.assign(info, Object.fromEntries(edits), { description });
  return OK;
}

export const CUSTOM_APP_TOOLS: Tool[] = [
  {
    name: "hub_create_custom_app",
    description: "Makes an app from a list of services, and leaves it stopped.",
    inputSchema: takes({ name: { ...STRING, minLength: 1, maxLength: 50 }, config: OBJECT }),
    needs: "write",
    run: create,
  },
  {
    name: "hub_update_custom_app",
    description: "Replaces the services of a custom app.",
    inputSchema: takesApp({ config: OBJECT }),
    needs: "full",
    action: "configure",
    run(call) {
      const app = customApp(call);
      app.compose = definition(call.args).compose;
      if (app.status === "running") app.pendingRestart = true;
      return OK;
    },
  },
  {
    name: "hub_update_app_metadata",
    description: "Sets a custom app's description from Markdown with front matter.",
    inputSchema: takesApp({ data: STRING }),
    needs: "write",
    action: "configure",
    run: describe,
  },
];
