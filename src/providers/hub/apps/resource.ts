import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { KIND, listApps, readApp } from "../api/apps.ts";
import { listBackups } from "../api/backups.ts";
import { containerLabelsOf } from "../api/containers.ts";
import { domainsOf, isPublic, modeOf, readNaming, settingsOf, type TunnelNaming } from "../api/exposure.ts";
import { fieldsOf, isBlank, isSetting } from "../api/form.ts";
import { isSecretValue, publicNames } from "../api/form-secrets.ts";
import { type InstalledApp, isIgnored, isInAStore, newerRelease } from "../api/records.ts";
import { powerCall } from "./lifecycle.ts";
import { readAppLog } from "./logs.ts";

/** The key under which the full view keeps the secret values of an app's form. */
export const FORM_SECRETS = "form_secrets";

export function describeApp({ connection }: Context, record: InstalledApp, naming: TunnelNaming): Resource {
  const { app, info, failure } = record;
  const settings = settingsOf(record);
  const login = Boolean(app.enableAuth);
  const addresses = app.openPort && app.port ? [`${new URL(connection.url).hostname}:${app.port}`] : [];
  return {
    kind: KIND,
    id: info.urn,
    name: app.appName,
    status: app.status,
    domains: domainsOf(record, naming),
    addresses,
    endpoint: addresses[0],
    links: [],
    details: {
      title: info.name,
      version: info.version,
      update: isIgnored(record) ? undefined : newerRelease(record),
      // The Hub ignores a release by its package number, which most apps never raise, so later releases are ignored
      // too.
      ignored_update: isIgnored(record) ? newerRelease(record) : undefined,
      up_to_date: isInAStore(record) ? !newerRelease(record) : undefined,
      exposure: isPublic(settings) ? "public" : modeOf(settings),
      login,
      headless: info.no_gui || undefined,
      needs_restart: app.pendingRestart || undefined,
      failure: failure?.message,
    },
    wiring: {
      published: isPublic(settings) ? { login } : undefined,
      containerLabels: containerLabelsOf(info.urn),
    },
  };
}

function fullView(context: Context, record: InstalledApp): JsonObject {
  const entries = Object.entries(record.app.config);
  const hidden = entries.filter(([name, value]) => isSecretValue(context, record.info, name, value));
  const config = Object.fromEntries(entries.filter((entry) => !hidden.includes(entry)));
  // These values are then masked wherever they appear, so leave out any that is part of the app's own name.
  const names = publicNames(context, [record]);
  const secrets = hidden.filter(([, value]) => !names.includes(String(value)));
  return { ...record, app: { ...record.app, config }, [FORM_SECRETS]: Object.fromEntries(secrets) };
}

export const appKind: ResourceKind = {
  kind: KIND,
  listens: true,
  columns: ["name", "status", "domains", "version", "update"],
  operations: {
    list: "hub.list_installed_apps",
    read: "hub.get_app",
    variables: "hub.get_app",
    history: "hub.list_app_backups",
    logs: "hub.get_app_logs",
  },
  async list(context) {
    const apps = await listApps(context);
    const naming = await readNaming(context, apps);
    return apps.map((record) => describeApp(context, record, naming));
  },

  async read(context, id) {
    const record = await readApp(context, id);
    const naming = await readNaming(context, [record]);
    return { resource: describeApp(context, record, naming), full: fullView(context, record) };
  },

  async variables(context, id) {
    const { app, info } = await readApp(context, id);
    const fields = fieldsOf(info);
    const names = new Set([...fields.keys(), ...Object.keys(app.config).filter((name) => !isSetting(name))]);
    return [...names].map((name) => {
      const [field, value] = [fields.get(name), app.config[name]];
      if (field?.type === "random") return { name, value: undefined, preview: false, flags: ["generated"] };
      const flags = [field?.required && "required", !field && "undeclared"].filter(
        (flag) => typeof flag === "string",
      );
      return { name, value: isBlank(value) ? "" : String(value), preview: false, flags };
    });
  },

  history: async (context, id, since) =>
    (await listBackups(context, id))
      .filter(({ date }) => !since || new Date(date) >= since)
      .map((backup) => ({ event: "backup", ...backup })),

  async logs(context, id, query) {
    if (query.source !== "build") return readAppLog(context, id, query.lines, query);
    throw new Problem("unsupported", "A Hub keeps no build log of an app. Leave out source.");
  },

  control: {
    start: (id) => powerCall("start", id),
    stop: (id) => powerCall("stop", id),
    restart: (id) => powerCall("restart", id),
    backup: (appUrn) => callTo("hub.backup_app", { appUrn }),
  },

  env: {
    edit(appUrn, { set, unset, preview }) {
      if (preview) throw new Problem("invalid_arguments", "A Hub app has no previews. Leave out preview.");
      const form = { ...set, ...Object.fromEntries(unset.map((name) => [name, null])) };
      const setting = Object.keys(form).find(isSetting);
      if (!setting) return [callTo("hub.update_app_config", { appUrn, form })];
      throw new Problem(
        "invalid_arguments",
        `${setting} is a Hub setting, not a variable. Change it with hub.update_app_config.`,
      );
    },
    // The Hub itself restarts a running app whose form changed.
    activate: (id) => powerCall("start", id),
  },
};
