import * as z from "zod";
import { hasReason, Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Log, LogQuery } from "../../../provider-api/resource.ts";
import { explainNoLog, readContainerLog } from "../../../provider-kit/containers/logs.ts";
import { readContainers } from "../../../provider-kit/containers/read.ts";
import { CUSTOM_STORE, readApp } from "../api/apps.ts";
import { callRead, type HubTool } from "../api/call.ts";
import { containerQueryOf } from "../api/containers.ts";
import { learnGenerated } from "../api/form-secrets.ts";
import {
  maskedComposeFile,
  maskedEnvFile,
  maskedServices,
  readDocuments,
  readOverrides,
} from "../api/overrides.ts";
import { type InstalledApp, KIND } from "../api/records.ts";

const DEFAULT_LINES = 100;
const MAX_LINES = 1000;

export const maxLines = z.int().min(1).max(MAX_LINES).optional();

/** Reads an app to teach its secrets to the redactor. Call this before showing any text that the app produced. */
export async function learnAppSecrets(context: Context, appUrn: string): Promise<InstalledApp> {
  const record = await readApp(context, appUrn);
  await learnOverrideSecrets(context, record);
  return record;
}

/** Teaches the redactor the secrets in an app's overrides and, for a custom app, in its services. */
export async function learnOverrideSecrets(
  context: Context,
  { app, info, metadata }: InstalledApp,
): Promise<void> {
  await context.recall({ ref: context.ref(KIND, info.urn) });
  try {
    if (app.appStoreSlug === CUSTOM_STORE) {
      maskedServices(context, (await readDocuments(context, "get_compose_diff", info.urn)).current);
    }
    if (metadata.hasCustomConfig === false) return;
    const { appEnv, dockerCompose } = await readOverrides(context, info.urn);
    maskedEnvFile(context, appEnv);
    maskedComposeFile(context, dockerCompose);
  } catch (error) {
    if (!hasReason(error, "permission_denied")) throw error;
  }
}

export async function readLog(
  context: Context,
  tool: HubTool,
  args: { appUrn?: string },
  wanted = DEFAULT_LINES,
): Promise<Log> {
  const request = { ...args, maxLines: Math.min(wanted, MAX_LINES) };
  const { lines } = await callRead(context, tool, request, z.object({ lines: z.array(z.string()) }));
  if (lines.length === 0)
    return { text: "", note: "No lines. The Hub gives the same answer when it fails to read a log." };
  const note = lines.length >= MAX_LINES ? `The Hub gives only the last ${MAX_LINES} lines.` : undefined;
  return { text: lines.join("\n"), note };
}

/** The Hub gives one log for all containers of an app. Docker is asked for a single one, or if that log is empty. */
export async function readAppLog(
  context: Context,
  appUrn: string,
  lines = DEFAULT_LINES,
  { container, timestamps }: Omit<LogQuery, "lines"> = {},
): Promise<Log> {
  const { info } = await learnAppSecrets(context, appUrn);
  const fromHub = container ? undefined : await readLog(context, "get_app_logs", { appUrn }, lines);
  const query = { container, lines, timestamps };
  const log = fromHub?.text ? fromHub : await readFromDocker(context, appUrn, query, fromHub);
  learnGenerated(context, info, log.text);
  return log;
}

async function readFromDocker(
  context: Context,
  appUrn: string,
  query: LogQuery,
  fromHub: Log | undefined,
): Promise<Log> {
  const reading = await readContainers(context, {
    ...containerQueryOf(context, appUrn),
    isRequired: !fromHub,
  });
  const read = readContainerLog(context.ref(KIND, appUrn), reading, query);
  if (fromHub) return (await read.catch(() => undefined)) ?? fromHub;
  const log = await read;
  if (log) return log;
  const advice = `A Docker connection to ${new URL(context.connection.url).hostname} would reach a single one.`;
  throw new Problem(
    "unsupported",
    `A Hub keeps one log for all containers of an app. Leave out container. ${explainNoLog(reading, advice)}`,
  );
}

export function asLines({ redactor }: Context, { text, note }: Log) {
  return { lines: text ? redactor.output(text).split("\n") : [], note };
}
