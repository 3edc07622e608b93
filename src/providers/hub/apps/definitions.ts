import diff from "microdiff";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject, toTable } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import { MASK } from "../../../redact/mask.ts";
import { CUSTOM_STORE, KIND, listApps, readApp } from "../api/apps.ts";
import { route } from "../api/call.ts";
import { maskedServices, readDocuments } from "../api/overrides.ts";
import { defineEdit } from "../edit.ts";
import { appArgs } from "./lifecycle.ts";

const RUNS_ANYTHING = "A custom app runs the caller's images, with whatever of the host it mounts.";
const FRONT_MATTER = /^---\r?\n.*?\r?\n---\r?\n?/s;

const service = z.looseObject({
  name: z.string(),
  image: z.string(),
  isMain: z.boolean().optional(),
  internalPort: z.int().optional(),
  environment: z
    .array(z.object({ key: z.string(), value: z.union([z.string(), z.number()]).meta({ secret: true }) }))
    .optional(),
  volumes: z.array(z.looseObject({ hostPath: z.string(), containerPath: z.string() })).optional(),
  addPorts: z.array(z.looseObject({ hostPort: z.int(), containerPort: z.int() })).optional(),
});

const config = z.looseObject({
  schemaVersion: z.int().default(2),
  services: z
    .array(service, "Give a list of services, each with a name and an image. This is not Compose")
    .min(1),
});

function requireCustom(appUrn: string): void {
  if (appUrn.endsWith(`:${CUSTOM_STORE}`)) return;
  throw new Problem(
    "invalid_arguments",
    `${appUrn} comes from a store. hub.update_user_config overrides such an app.`,
  );
}

function memberAt(document: unknown, path: (string | number)[]): unknown {
  return path.reduce((node, key) => {
    if (Array.isArray(node)) return node[Number(key)];
    return isJsonObject(node) ? node[key] : MASK;
  }, document);
}

/** Found in clear and shown masked, so that a variable whose value changes has its row. */
function differences(context: Context, before: JsonObject | null, after: JsonObject | null) {
  const [was, is] = [before, after].map((each) => maskedServices(context, each));
  return diff(before ?? {}, after ?? {}).map(({ type, path }) => {
    const owner = memberAt(is, path.slice(0, -1));
    const variable = path.at(-1) === "value" && isJsonObject(owner) && owner.key ? ` (${owner.key})` : "";
    return {
      field: path.join(".") + variable,
      before: type === "CREATE" ? null : memberAt(was, path),
      after: type === "REMOVE" ? null : memberAt(is, path),
    };
  });
}

async function readServices(context: Context, appUrn: string) {
  return (await readDocuments(context, "get_compose_diff", appUrn)).current;
}

function comparison(tool: string, summary: string) {
  return defineRead({
    ...route(tool),
    summary,
    keywords: "update changes preview",
    args: appArgs,
    untrusted: true,
    async run(context, { appUrn }) {
      const { current, new: offered } = await readDocuments(context, tool, appUrn);
      return {
        differences: offered && toTable(differences(context, current, offered), ["field", "before", "after"]),
        current: maskedServices(context, current),
      };
    },
  });
}

const createCustomApp = defineEdit({
  tool: "create_custom_app",
  summary: "Make a Hub app from your own container images. It is left stopped",
  keywords: "docker image",
  effect: "destructive",
  args: z.strictObject({ name: z.string().min(1).max(50), config: config.meta({ script: true }) }),
  async read(context, { name }) {
    const apps = await listApps(context);
    const made = apps.find(({ app, info }) => app.appStoreSlug === CUSTOM_STORE && info.name === name);
    if (!made) return null;
    // With its services and its form, so that an undo notices a later change to them.
    const { urn } = made.info;
    return { name, appUrn: urn, services: await readServices(context, urn), form: made.app.config };
  },
  plan(before, { name, config }, context) {
    if (before)
      throw new Problem("conflict", `${before.appUrn} has that name. hub.update_custom_app changes it.`);
    return {
      title: `create the custom app ${name} from ${config.services.map(({ image }) => image).join(", ")}`,
      after: { name },
      diff: differences(context, null, config),
      dangers: [RUNS_ANYTHING],
      warnings: ["It is left stopped. Start it with control."],
    };
  },
  report: ({ appUrn }, context) => ({ target: context.ref(KIND, String(appUrn)) }),
  inverse: (_, __, left) => [
    { operation: "hub.uninstall_app", args: { appUrn: left?.appUrn, deleteAllData: false } },
  ],
});

const updateCustomApp = defineEdit({
  tool: "update_custom_app",
  summary: "Replace the services of a Hub's custom app",
  keywords: "docker image",
  effect: "destructive",
  args: appArgs.extend({ config: config.meta({ script: true }) }),
  read: (context, { appUrn }) => readServices(context, appUrn),
  plan(before, { appUrn, config }, context) {
    requireCustom(appUrn);
    return {
      title: `replace the services of ${appUrn}`,
      target: context.ref(KIND, appUrn),
      after: config,
      diff: differences(context, before, config),
      dangers: [RUNS_ANYTHING],
      warnings: ["A running app keeps its old services until it is restarted."],
    };
  },
  inverse: (before, { appUrn }) => [{ operation: "hub.update_custom_app", args: { appUrn, config: before } }],
});

const updateAppMetadata = defineEdit({
  tool: "update_app_metadata",
  summary: "Set the description of a Hub's custom app, from Markdown with front matter",
  effect: "write",
  args: appArgs.extend({ data: z.string() }),
  read: async (context, { appUrn }) => ({
    description: (await readApp(context, appUrn)).info.description?.trim(),
  }),
  plan(_, { appUrn, data }, context) {
    requireCustom(appUrn);
    return {
      title: `set the description of ${appUrn}`,
      target: context.ref(KIND, appUrn),
      after: { description: data.replace(FRONT_MATTER, "").trim() },
      unseen: FRONT_MATTER.test(data)
        ? "The description is as asked. Its front matter was not read back."
        : undefined,
    };
  },
});

export const definitionOperations = [
  comparison("get_compose_diff", "Compare a Hub app's services with those of its store's release"),
  comparison("get_config_diff", "Compare a Hub app's config.json with that of its store's release"),
  createCustomApp,
  updateCustomApp,
  updateAppMetadata,
];
