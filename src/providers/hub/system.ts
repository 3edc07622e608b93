import * as z from "zod";
import { hasReason, Problem, ProviderProblem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineRead, defineWrite } from "../../provider-api/operation.ts";
import { listApps } from "./api/apps.ts";
import { ask, plainRead, route, tell } from "./api/call.ts";
import { isComplaint } from "./api/errors.ts";
import { learnGenerated } from "./api/form-secrets.ts";
import { asLines, learnSecretsBesideForm, maxLines, readLog } from "./apps/logs.ts";
import { defineEdit } from "./edit.ts";

const MIN_TIMEOUT_MS = 1000;
/** Ten minutes with the usual `settleMs`. */
const UPDATE_TIMEOUT_FACTOR = 120;

const releases = z.object({
  updateAvailable: z.boolean(),
  currentVersion: z.string(),
  latestVersion: z.string(),
});
const switchState = z.strictObject({ enabled: z.boolean() });

function readReleases(context: Context) {
  return ask(context, "check_for_updates", {}, releases);
}

function isSameRelease(one: string, other: string): boolean {
  return one.replace(/^v/, "") === other.replace(/^v/, "");
}

const getHubLogs = defineRead({
  ...route("get_hub_logs"),
  summary: "Get the latest output of the Hub itself",
  args: z.strictObject({ maxLines }),
  untrusted: true,
  async run(context, args) {
    // It may quote any app's secrets.
    const apps = await listApps(context);
    await Promise.all(apps.map((record) => learnSecretsBesideForm(context, record)));
    const log = await readLog(context, "get_hub_logs", {}, args.maxLines);
    for (const { info } of apps) learnGenerated(context, info, log.text);
    return asLines(context, log);
  },
});

const performUpdate = defineWrite({
  ...route("perform_update"),
  summary: "Replace the Hub itself with a newer release, and wait until it is back",
  keywords: "upgrade appliance",
  effect: "destructive",
  args: z.strictObject({ targetVersion: z.string().optional() }),
  async prepare(context, { targetVersion }) {
    const { currentVersion: before, latestVersion, updateAvailable } = await readReleases(context);
    const after = targetVersion ?? (updateAvailable ? latestVersion : before);
    const { name } = context.connection;
    if (isSameRelease(after, before))
      throw new Problem("conflict", `"${name}" already runs ${before}. There is nothing to update.`);
    return {
      title: `update the Hub ${name} to ${after}`,
      diff: [{ field: "version", before, after }],
      dangers: ["The Hub restarts, which ends every operation in flight, and may migrate its database."],
      interrupts: true,
      state: { before, after },
    };
  },
  send: (context, _, { after }) => tell(context, "perform_update", { targetVersion: after }),
  async check(context, { state: { before, after }, sentAt, delivery }) {
    const isOverdue =
      Date.now() - sentAt > MIN_TIMEOUT_MS + UPDATE_TIMEOUT_FACTOR * context.connection.settleMs;
    try {
      const { currentVersion } = await readReleases(context);
      const message = `The Hub runs ${currentVersion}.`;
      if (isSameRelease(currentVersion, after)) return { status: "confirmed", message };
      if (currentVersion !== before) return { status: "mismatch", message };
      return { status: isOverdue || delivery === "unknown" ? "untouched" : "pending", message };
    } catch (error) {
      if (isOverdue || !hasReason(error, "network_error", "timeout", "upstream_error")) throw error;
      return { status: "pending", message: "The Hub does not answer, as is usual while it is replaced." };
    }
  },
});

const setAutoUpdates = defineEdit({
  tool: "set_auto_updates",
  summary: "Turn the Hub's own automatic updates on or off",
  effect: "write",
  args: switchState,
  read: (context) => ask(context, "get_auto_updates", {}, switchState.strip()),
  plan: (_, after, { connection }) => ({
    title: `turn the automatic updates of ${connection.name} ${after.enabled ? "on" : "off"}`,
    after,
    dangers: after.enabled ? ["The Hub then replaces itself and migrates its database, without asking."] : [],
  }),
  inverse: (before) => [{ operation: "hub.set_auto_updates", args: { ...before } }],
});

/** It changes nothing, but has the Hub fetch an address of the caller's choosing, which no read may. */
function fetching(tool: string, summary: string, protocol: RegExp) {
  return defineWrite({
    ...route(tool),
    summary,
    keywords: "reachable test fetch",
    effect: "write",
    args: z.strictObject({ url: z.url({ protocol }) }),
    prepare: async ({ connection }, { url }) => ({
      title: `have ${connection.name} fetch ${url}`,
      diff: [],
      irreversible: "It changes nothing.",
      state: null,
    }),
    async send(context, args) {
      try {
        return z.looseObject({}).parse(await tell(context, tool, args));
      } catch (error) {
        // Whatever the Hub complains of, there is no change to look for.
        throw isComplaint(error) ? new ProviderProblem(error.reason, error.message) : error;
      }
    },
    async check(_, { receipt }) {
      if (!receipt)
        return { status: "unavailable", message: "Only the Hub's reply could tell what it found." };
      const answers = receipt.ready === true || receipt.available === true;
      const message = `The Hub made the request, and the address ${answers ? "answers" : "does not answer properly"}.`;
      return { status: "confirmed", message, data: { result: receipt } };
    },
  });
}

export const systemOperations = [
  plainRead("system_load", "Get the disk, processor and memory use of a Hub", "cpu ram space free metrics"),
  plainRead("detect_services", "List the containers on a Hub's machine", "docker running", "services"),
  plainRead("check_for_updates", "Get the Hub's own version, and the newest one", "release"),
  plainRead("get_auto_updates", "Tell whether the Hub updates itself"),
  plainRead(
    "registration_status",
    "Tell how far a Hub's registration with its vendor has come",
    "paired degraded",
  ),
  plainRead("cloudflare_status", "Tell whether a Hub's public tunnel is on"),
  getHubLogs,
  performUpdate,
  setAutoUpdates,
  fetching("probe_domain", "Have the Hub test whether a public https address is ready", /^https$/),
  fetching("check_url_availability", "Have the Hub test whether a URL answers from its network", /^https?$/),
];
