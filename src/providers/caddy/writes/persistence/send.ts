import { posix } from "node:path";
import { messageOf, ProviderProblem, toProblem } from "../../../../core/problem.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { digest } from "../../../../provider-kit/caddy/json.ts";
import type { HostFiles } from "../../../../transport/files/types.ts";
import { readConfig } from "../../api/admin-api.ts";
import { MergeConflict, merge, reversed, type Transition, tryMerge } from "../../config/merge.ts";
import { concurrentChangeError, rethrowAsNotApplied, sendWrite } from "../send-write.ts";
import type { CaddyfileWrite, WriteState } from "../stored.ts";
import { filesAt } from "./locate.ts";

/**
 * Loads the config first, and then replaces the files. This way a config that Caddy rejects never reaches the
 * Caddyfile, where it would keep Caddy from starting. If a file cannot be replaced, the earlier config is loaded again.
 */
export async function sendThroughCaddyfile(context: Context, state: WriteState): Promise<Transition> {
  const { caddyfile: write, transition } = state;
  if (!write || !transition) throw new Error("The write was not prepared with throughCaddyfile");
  const host = await filesAt(context, write.location);
  await requireUnchangedFiles(host, write).catch(rethrowAsNotApplied);
  await sendWrite(context, state, ({ config }) => {
    if (digest(config) !== write.running) throw concurrentChangeError();
    return merge(transition, config);
  }).catch(async (error: unknown) => {
    if (!(await wasLoadedAnyway(context, error, transition))) throw error;
  });

  try {
    await requireUnchangedFiles(host, write);
    for (const { path, after } of write.files) await replace(host, write, path, after);
  } catch (error) {
    throw await rollBack(context, state, host, write, transition, error);
  }
  return transition;
}

/** Temporary files go beside the main file, because an `import` may take every file of another folder. */
function replace(
  host: HostFiles,
  { location }: CaddyfileWrite,
  path: string,
  content: string,
): Promise<void> {
  return host.replace(path, Buffer.from(content, "base64"), posix.dirname(location.path));
}

export async function readAsStored(host: HostFiles, path: string): Promise<string | undefined> {
  return (await host.read(path))?.toString("base64");
}

async function requireUnchangedFiles(host: HostFiles, { files }: CaddyfileWrite): Promise<void> {
  for (const { path, before } of files) {
    if ((await readAsStored(host, path)) === before) continue;
    throw new ProviderProblem("conflict", `Somebody has just changed ${path}. Check it, and try again.`);
  }
}

/** After a lost reply, the files must still follow the config if Caddy has loaded it. */
async function wasLoadedAnyway(context: Context, error: unknown, transition: Transition): Promise<boolean> {
  if (!(error instanceof ProviderProblem) || error.impact !== "unknown") return false;
  const now = await readConfig(context).catch(() => undefined);
  return now !== undefined && !(tryMerge(reversed(transition), now.config) instanceof MergeConflict);
}

/** Restores the files and the config, and returns the error to report. */
async function rollBack(
  context: Context,
  state: WriteState,
  host: HostFiles,
  write: CaddyfileWrite,
  transition: Transition,
  cause: unknown,
): Promise<ProviderProblem> {
  const { reason, message } = toProblem(cause);
  try {
    for (const { path, before, after } of write.files) {
      if ((await readAsStored(host, path)) === after) await replace(host, write, path, before);
    }
    await sendWrite(context, state, ({ config }) => merge(reversed(transition), config));
    return new ProviderProblem(reason, `${message} Caddy runs its earlier config again.`, {
      impact: "finished",
    });
  } catch (error) {
    const failure = `${message} Going back failed too: ${messageOf(error)}`;
    return new ProviderProblem(reason, failure, { impact: "unknown" });
  }
}
