import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { type Context, forCallerArguments } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { digest, valueAt } from "../../../provider-kit/caddy/json.ts";
import { maskConfig } from "../../../provider-kit/caddy/secrets.ts";
import { readConfig, requireEtag, type Snapshot } from "../api/admin-api.ts";
import { sitesOf } from "../config/sites.ts";
import { diffConfigs } from "../writes/config-diff.ts";
import { lockoutDangers } from "../writes/dangers.ts";
import { withRestartWarning } from "../writes/persistence/not-lasting.ts";
import { prepareWrite } from "../writes/prepare-write.ts";
import { checkWrite, undoWrite } from "../writes/read-back.ts";
import { concurrentChangeError, rethrowAsNotApplied, sendWrite } from "../writes/send-write.ts";
import { refuseUrlsInDial } from "../writes/side-effects.ts";
import { storedConfigWrite, type WriteState } from "../writes/stored.ts";
import { ifMatchArgument, requireMatch } from "./config.ts";

const HOST_ACCESS_DANGER =
  "Adapting a Caddyfile can read from Caddy's host: environment variables with {$NAME}, and files with import.";

const caddyfileText = z.string().min(1).meta({ secret: true, script: true });

const ADAPTED = z.object({
  result: z.record(z.string(), z.unknown()),
  warnings: z.array(z.object({ line: z.number().optional(), message: z.string() })).optional(),
});

/** This request counts as mutating, so that a caller's Caddyfile cannot reach Caddy before the gate. */
function adapt({ http }: Context, text: string) {
  return http.json({ method: "POST", path: "/adapt", body: { type: "text/caddyfile", text } }, ADAPTED);
}

/** The Caddyfile itself is never shown, because its secrets cannot be recognised until it is adapted. */
function describeText(caddyfile: string): string {
  return `a Caddyfile of ${caddyfile.trimEnd().split("\n").length} lines (digest ${digest(caddyfile).slice(0, 8)})`;
}

const adaptConfig = defineWrite({
  id: "caddy.adapt_config",
  summary: "Turn a Caddyfile into JSON without loading it; catches syntax errors only",
  keywords: "validate check convert caddyfile",
  effect: "destructive",
  method: "POST",
  path: "/adapt",
  args: z.strictObject({ caddyfile: caddyfileText }),
  stored: {
    state: z.null(),
    receipt: z.object({ config: z.unknown(), adapter_warnings: ADAPTED.shape.warnings }),
  },
  prepare: async ({ connection }, { caddyfile }) => ({
    title: `adapt ${describeText(caddyfile)} on ${connection.name}`,
    diff: [],
    dangers: [HOST_ACCESS_DANGER],
    state: null,
  }),
  async send(context, { caddyfile }) {
    const { result, warnings } = await adapt(context, caddyfile).catch(rethrowAsNotApplied);
    return { config: maskConfig(context, result), adapter_warnings: warnings };
  },
  check: async (_, { receipt }) =>
    receipt
      ? {
          status: "confirmed",
          message:
            "Adapted; nothing was loaded. Errors such as a missing certificate file only appear when the config is loaded.",
          data: receipt,
        }
      : {
          status: "untouched",
          message: "Caddy's reply was lost. Adapting changes nothing, so it can be repeated.",
        },
});

const loadArgs = z.strictObject({
  config: z.record(z.string(), z.unknown()).meta({ script: true }).optional(),
  caddyfile: caddyfileText.optional(),
  allow_admin_change: z.boolean().optional().describe("Let a Caddyfile move or close the admin API"),
  ...ifMatchArgument,
});

/**
 * Keeps the current `admin` block if the new config has none. The admin API would otherwise move to its default
 * address.
 */
function withAdminBlock(given: JsonObject, present: unknown): JsonObject {
  const admin = given.admin ?? valueAt(present, ["admin"]);
  return admin === undefined ? given : { ...given, admin };
}

function prepareJson(context: Context, snapshot: Snapshot, given: JsonObject): Prepared<WriteState> {
  const after = withAdminBlock(given, snapshot.config);
  refuseUrlsInDial(snapshot.config, after);
  return prepareWrite(context, snapshot, {
    title: `replace the whole config of ${context.connection.name} with one of ${sitesOf(after).length} sites`,
    after,
    diff: diffConfigs(context, snapshot.config, after),
    basis: snapshot.config,
    warnings:
      after.admin && !given.admin ? ["The new config has no admin block, so the present one is kept."] : [],
  });
}

function prepareText(
  context: Context,
  snapshot: Snapshot,
  caddyfile: string,
  mayLockOut: boolean,
): Prepared<WriteState> {
  requireEtag(context, snapshot);
  const sites = sitesOf(snapshot.config);
  const lockout = `The Caddyfile may move or close the admin API: "${context.connection.name}" may be locked out, which would also prevent an undo.`;
  return {
    title: `replace the whole config of ${context.connection.name} with ${describeText(caddyfile)}${mayLockOut ? ", admin settings included" : ""}`,
    diff: [{ field: "/", before: `${sites.length} sites`, after: describeText(caddyfile) }],
    basis: snapshot.config,
    dangers: [HOST_ACCESS_DANGER, ...(mayLockOut ? [lockout] : [])],
    warnings: [
      "The Caddyfile is adapted only when the plan runs; caddy.adapt_config shows the result beforehand.",
      `If the Caddyfile has no admin options, the present admin block is kept.${mayLockOut ? "" : " If it would move or close the admin API, it is not loaded."}`,
    ],
    affects: sites.map(({ id }) => context.ref("site", id)),
    state: { premise: digest(snapshot.config), mayLockOut },
  };
}

const loadConfig = defineWrite({
  id: "caddy.load_config",
  summary: "Replace the whole config with JSON or a Caddyfile",
  keywords: "reload import restore apply caddyfile",
  effect: "destructive",
  method: "POST",
  path: "/config/",
  args: loadArgs,
  stored: storedConfigWrite,
  async prepare(context, { config, caddyfile, allow_admin_change = false, if_match }) {
    const snapshot = await readConfig(context);
    requireMatch(snapshot, if_match);
    if (caddyfile && !config) {
      const prepared = prepareText(context, snapshot, caddyfile, allow_admin_change);
      return withRestartWarning(prepared, context.connection, snapshot.config);
    }
    if (!config || caddyfile) throw new Problem("invalid_arguments", 'Give either "config" or "caddyfile".');
    const prepared = withRestartWarning(
      prepareJson(context, snapshot, config),
      context.connection,
      withAdminBlock(config, snapshot.config),
    );
    return { ...prepared, state: { ...prepared.state, premise: digest(snapshot.config) } };
  },
  async send(context, { config, caddyfile = "" }, state) {
    const given = config ?? (await adapt(context, caddyfile).catch(rethrowAsNotApplied)).result;
    // Teaches the redactor the new secrets, which Caddy may quote if it rejects them.
    maskConfig(forCallerArguments(context), given);
    return sendWrite(context, state, (snapshot) => {
      if (digest(snapshot.config) !== state.premise) throw concurrentChangeError();
      const after = withAdminBlock(given, snapshot.config);
      const risks = state.mayLockOut ? [] : lockoutDangers(snapshot.config, after, context.connection);
      if (risks.length === 0) return after;
      throw new Problem(
        "invalid_arguments",
        `The Caddyfile was not loaded. ${risks.join(" ")} Keep the admin settings as they are, or set "allow_admin_change".`,
      );
    });
  },
  check: checkWrite,
  undo: undoWrite,
});

export const loadOperations = [adaptConfig, loadConfig];
