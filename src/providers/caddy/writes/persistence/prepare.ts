import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual as same } from "node:util";
import { Problem, ProviderProblem } from "../../../../core/problem.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Prepared } from "../../../../provider-api/write.ts";
import { digest } from "../../../../provider-kit/caddy/json.ts";
import { readConfig, type Snapshot } from "../../api/admin-api.ts";
import { CaddyfileMismatch, editCaddyfile } from "../../caddyfile/proof/edit-caddyfile.ts";
import { transitionOf } from "../../config/merge.ts";
import type { Proposal } from "../config-write.ts";
import { prepareWrite } from "../prepare-write.ts";
import { behaviourAt } from "../read-back.ts";
import type { WriteState } from "../stored.ts";
import { listChangedSites } from "./changed-sites.ts";
import { diffFiles, type FileChange } from "./file-diff.ts";
import { findCaddyfile, type OpenCaddyfile } from "./locate.ts";
import { HOW_TO_LAST, whyNotLasting, withRestartWarning } from "./not-lasting.ts";

/** Another write has loaded its config and not yet replaced the file, so the two differ for a moment. */
const MISMATCH_PAUSES_MS = [150, 600];

/** Prepares a write so that it lasts: in the Caddyfile if there is one. A change of a site that will not last is a danger. */
export async function prepareLastingWrite(
  context: Context,
  propose: (snapshot: Snapshot) => Proposal,
  [pauseMs, ...laterPauses] = MISMATCH_PAUSES_MS,
): Promise<Prepared<WriteState>> {
  const snapshot = await readConfig(context);
  const proposal = propose(snapshot);
  const prepared = prepareWrite(context, snapshot, proposal);
  const { inCaddyfile } = proposal;
  if (!inCaddyfile) return withRestartWarning(prepared, context.connection, proposal.after);

  try {
    const open = await findCaddyfile(context, snapshot.config);
    if (!open) return withoutCaddyfile(context, prepared, proposal, HOW_TO_LAST);
    const { files, config } = await editCaddyfile(context, open.caddyfile, snapshot.config, proposal);
    if (prepared.unchanged) return prepared;
    return await throughCaddyfile(
      context,
      open,
      prepared,
      files,
      [snapshot.config, config],
      inCaddyfile.paste,
    );
  } catch (error) {
    if (error instanceof CaddyfileMismatch && pauseMs !== undefined) {
      await sleep(pauseMs);
      return prepareLastingWrite(context, propose, laterPauses);
    }
    if (!(error instanceof Problem) || error instanceof ProviderProblem || context.connection.caddyfile)
      throw error;
    // Nobody has said that this file is the right one, so the change can still be made through the API alone.
    return withoutCaddyfile(
      context,
      prepared,
      proposal,
      `The usual Caddyfile cannot take it. ${error.message}`,
    );
  }
}

function withoutCaddyfile(
  { connection }: Context,
  prepared: Prepared<WriteState>,
  { after, inCaddyfile }: Proposal,
  advice: string,
): Prepared<WriteState> {
  const danger = whyNotLasting(connection, after);
  if (!danger || prepared.unchanged) return prepared;
  return {
    ...prepared,
    dangers: [...(prepared.dangers ?? []), danger],
    warnings: [
      ...(prepared.warnings ?? []),
      `This change will not last. ${advice} To keep it by hand, put this in the Caddyfile:\n${inCaddyfile?.paste}`,
    ],
  };
}

/** Turns a prepared write into one that loads `after`, which is what the changed files adapt to, and replaces them. */
export async function throughCaddyfile(
  context: Context,
  { location, host }: OpenCaddyfile,
  prepared: Prepared<WriteState>,
  files: FileChange[],
  [before, after]: [unknown, unknown],
  knownText?: string,
): Promise<Prepared<WriteState>> {
  for (const { path } of files) {
    const why = await host.whyReadOnly(path);
    if (why) throw new Problem("permission_denied", why);
  }
  const { site } = prepared.state;
  return {
    ...prepared,
    diff: [...prepared.diff, ...diffFiles(context, files, [before, after], knownText)],
    unchanged: files.length === 0 && same(before, after),
    state: {
      ...prepared.state,
      transition: transitionOf(before, after),
      site: site && { ...site, after: behaviourAt(after, site) },
      caddyfile: {
        location,
        running: digest(before),
        names: listChangedSites(before, after).filter((name) => name !== undefined),
        files: files.map(({ path, ...contents }) => ({
          path,
          before: contents.before.toString("base64"),
          after: contents.after.toString("base64"),
        })),
      },
    },
  };
}
