import * as z from "zod";
import { hasReason, Problem, ProviderProblem } from "../../core/problem.ts";
import { callTo } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineRead, defineWrite } from "../../provider-api/operation.ts";
import { isOverdue, type Timeout } from "../../provider-kit/deadline.ts";
import { listApps } from "./api/apps.ts";
import { callRead, callWrite, defineSimpleRead, type HubTool, toolRoute } from "./api/call.ts";
import { isReportedFailure } from "./api/errors.ts";
import { learnGenerated } from "./api/form-secrets.ts";
import { releases } from "./api/records.ts";
import { asLines, learnOverrideSecrets, maxLines, readLog } from "./apps/logs.ts";
import { defineRecordWrite } from "./record-write.ts";

/** Ten minutes with the default `settleMs`. */
const UPDATE_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 120 };

const fetchResult = z.looseObject({ ready: z.unknown().optional(), available: z.unknown().optional() });
const switchState = z.strictObject({ enabled: z.boolean() });

function readReleases(context: Context) {
  return callRead(context, "check_for_updates", {}, releases);
}

function isSameRelease(one: string, other: string): boolean {
  return one.replace(/^v/, "") === other.replace(/^v/, "");
}

const getHubLogs = defineRead({
  ...toolRoute("get_hub_logs"),
  summary: "Get the latest output of the Hub itself",
  args: z.strictObject({ maxLines }),
  untrusted: true,
  async run(context, args) {
    // The Hub's log may quote any app's secrets.
    const apps = await listApps(context);
    await Promise.all(apps.map((record) => learnOverrideSecrets(context, record)));
    const log = await readLog(context, "get_hub_logs", {}, args.maxLines);
    for (const { info } of apps) learnGenerated(context, info, log.text);
    return asLines(context, log);
  },
});

const performUpdate = defineWrite({
  ...toolRoute("perform_update"),
  summary: "Replace the Hub itself with a newer release, and wait until it is back",
  keywords: "upgrade appliance",
  effect: "destructive",
  args: z.strictObject({ targetVersion: z.string().optional() }),
  // The state holds the two versions. The receipt is the Hub's reply, which is not used.
  stored: { state: z.object({ before: z.string(), after: z.string() }), receipt: z.unknown() },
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
  send: (context, _, { after }) => callWrite(context, "perform_update", { targetVersion: after }),
  async check(context, { state: { before, after }, sentAt, delivery }) {
    const hasTimedOut = isOverdue(context, sentAt, UPDATE_TIMEOUT);
    try {
      const { currentVersion } = await readReleases(context);
      const message = `The Hub runs ${currentVersion}.`;
      if (isSameRelease(currentVersion, after)) return { status: "confirmed", message };
      if (currentVersion !== before) return { status: "mismatch", message };
      return { status: hasTimedOut || delivery === "unknown" ? "untouched" : "pending", message };
    } catch (error) {
      if (hasTimedOut || !hasReason(error, "network_error", "timeout", "upstream_error")) throw error;
      return { status: "pending", message: "The Hub does not answer, as is usual while it is replaced." };
    }
  },
});

const setAutoUpdates = defineRecordWrite({
  tool: "set_auto_updates",
  summary: "Turn the Hub's own automatic updates on or off",
  effect: "write",
  args: switchState,
  noun: "automatic update setting",
  record: switchState,
  read: (context) => callRead(context, "get_auto_updates", {}, switchState.strip()),
  plan: (_, after, { connection }) => ({
    title: `turn the automatic updates of ${connection.name} ${after.enabled ? "on" : "off"}`,
    after,
    dangers: after.enabled ? ["The Hub then replaces itself and migrates its database, without asking."] : [],
  }),
  inverse: (before) => [callTo("hub.set_auto_updates", before)],
});

/** Builds a check that makes the Hub fetch the caller's URL. It changes nothing, but a read must never do that. */
function defineUrlCheck(tool: HubTool, summary: string, protocol: RegExp) {
  return defineWrite({
    ...toolRoute(tool),
    summary,
    keywords: "reachable test fetch",
    effect: "write",
    args: z.strictObject({ url: z.url({ protocol }) }),
    stored: { state: z.null(), receipt: fetchResult },
    prepare: async ({ connection }, { url }) => ({
      title: `have ${connection.name} fetch ${url}`,
      diff: [],
      irreversible: "A check changes nothing.",
      state: null,
    }),
    async send(context, args) {
      try {
        return fetchResult.parse(await callWrite(context, tool, args));
      } catch (error) {
        // This tool changes nothing, so after an error there is nothing to read back.
        throw isReportedFailure(error) ? new ProviderProblem(error.reason, error.message) : error;
      }
    },
    async check(_, { receipt }) {
      if (!receipt)
        return {
          status: "unavailable",
          message: "The Hub's reply was lost, and with it the result of the check.",
        };
      const answers = receipt.ready === true || receipt.available === true;
      const message = `The Hub made the request, and the address ${answers ? "answers" : "does not answer properly"}.`;
      return { status: "confirmed", message, data: { result: receipt } };
    },
  });
}

export const systemOperations = [
  defineSimpleRead(
    "system_load",
    "Get the disk, processor and memory use of a Hub",
    "cpu ram space free metrics",
  ),
  defineSimpleRead("detect_services", "List the containers on a Hub's machine", "docker running", "services"),
  defineSimpleRead("check_for_updates", "Get the Hub's own version, and the newest one", "release"),
  defineSimpleRead("get_auto_updates", "Tell whether the Hub updates itself"),
  defineSimpleRead(
    "registration_status",
    "Tell how far a Hub's registration with its vendor has come",
    "paired degraded",
  ),
  defineSimpleRead("cloudflare_status", "Tell whether a Hub's public tunnel is on"),
  getHubLogs,
  performUpdate,
  setAutoUpdates,
  defineUrlCheck("probe_domain", "Have the Hub test whether a public https address is ready", /^https$/),
  defineUrlCheck(
    "check_url_availability",
    "Have the Hub test whether a URL answers from its network",
    /^https?$/,
  ),
];
