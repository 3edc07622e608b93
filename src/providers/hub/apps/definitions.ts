import diff from "microdiff";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject, toTable } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import { jsonObject } from "../../../provider-api/stored.ts";
import { MASK } from "../../../redact/mask.ts";
import { CUSTOM_STORE, KIND, listApps, readApp } from "../api/apps.ts";
import { type HubTool, toolRoute } from "../api/call.ts";
import { maskedServices, readDocuments } from "../api/overrides.ts";
import { defineRecordWrite } from "../record-write.ts";
import { appArgs } from "./lifecycle.ts";

const HOST_ACCESS_DANGER =
  "A custom app runs the caller's images, with access to any host paths that it mounts.";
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

/** Compares the real values and shows the masked ones, so that a changed secret is still a row of the diff. */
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

function defineDiffRead(tool: HubTool, summary: string) {
  return defineRead({
    ...toolRoute(tool),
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

const createCustomApp = defineRecordWrite({
  tool: "create_custom_app",
  summary: "Make a Hub app from your own container images. It is left stopped",
  keywords: "docker image",
  effect: "destructive",
  args: z.strictObject({ name: z.string().min(1).max(50), config: config.meta({ script: true }) }),
  noun: "custom app",
  record: z
    .object({ name: z.string(), appUrn: z.string(), services: jsonObject.nullable(), form: jsonObject })
    .nullable(),
  async read(context, { name }) {
    const apps = await listApps(context);
    const created = apps.find(({ app, info }) => app.appStoreSlug === CUSTOM_STORE && info.name === name);
    if (!created) return null;
    // Includes the services and the form, so that an undo detects a later change to them.
    const { urn } = created.info;
    return { name, appUrn: urn, services: await readServices(context, urn), form: created.app.config };
  },
  plan(before, { name, config }, context) {
    if (before)
      throw new Problem("conflict", `${before.appUrn} has that name. hub.update_custom_app changes it.`);
    return {
      title: `create the custom app ${name} from ${config.services.map(({ image }) => image).join(", ")}`,
      after: { name },
      diff: differences(context, null, config),
      dangers: [HOST_ACCESS_DANGER],
      warnings: ["The app is left stopped. Start it with control."],
    };
  },
  report: ({ appUrn }, context) => ({ target: context.ref(KIND, appUrn) }),
  inverse: (_, __, written) =>
    written ? [callTo("hub.uninstall_app", { appUrn: written.appUrn, deleteAllData: false })] : [],
});

const updateCustomApp = defineRecordWrite({
  tool: "update_custom_app",
  summary: "Replace the services of a Hub's custom app",
  keywords: "docker image",
  effect: "destructive",
  args: appArgs.extend({ config: config.meta({ script: true }) }),
  noun: "definition of the custom app",
  record: jsonObject.nullable(),
  read: (context, { appUrn }) => readServices(context, appUrn),
  plan(before, { appUrn, config }, context) {
    requireCustom(appUrn);
    return {
      title: `replace the services of ${appUrn}`,
      target: context.ref(KIND, appUrn),
      after: config,
      diff: differences(context, before, config),
      dangers: [HOST_ACCESS_DANGER],
      warnings: ["A running app keeps its old services until it is restarted."],
    };
  },
  // If the earlier document has no services, the undo is refused when its arguments are validated.
  inverse: (before, { appUrn }) => [
    callTo("hub.update_custom_app", { appUrn, config: { services: [], ...before } }),
  ],
});

const updateAppMetadata = defineRecordWrite({
  tool: "update_app_metadata",
  summary: "Set the description of a Hub's custom app, from Markdown with front matter",
  effect: "write",
  args: appArgs.extend({ data: z.string() }),
  noun: "app's metadata",
  record: z.object({ description: z.string().optional() }),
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
        ? "The description is as requested. Its front matter was not read back."
        : undefined,
    };
  },
});

export const definitionOperations = [
  defineDiffRead("get_compose_diff", "Compare a Hub app's services with those of its store's release"),
  defineDiffRead("get_config_diff", "Compare a Hub app's config.json with that of its store's release"),
  createCustomApp,
  updateCustomApp,
  updateAppMetadata,
];
