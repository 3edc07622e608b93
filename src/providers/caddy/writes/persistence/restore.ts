import { applyPatch, structuredPatch } from "diff";
import * as z from "zod";
import { Problem } from "../../../../core/problem.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Prepared } from "../../../../provider-api/write.ts";
import { readConfig } from "../../api/admin-api.ts";
import { adaptCaddyfile } from "../../caddyfile/proof/adapt.ts";
import { configOf } from "../../caddyfile/proof/hidden-files.ts";
import { withContents } from "../../caddyfile/syntax/caddyfile.ts";
import { sitesOf } from "../../config/sites.ts";
import { prepareWrite } from "../prepare-write.ts";
import { fileLocation, siteKey, type WriteState } from "../stored.ts";
import { listChangedSites } from "./changed-sites.ts";
import type { FileChange } from "./file-diff.ts";
import { type OpenCaddyfile, openCaddyfile } from "./locate.ts";
import { throughCaddyfile } from "./prepare.ts";

/** Lines around a change that must still be there, tried in this order. */
const CONTEXT_LINES = [3, 1, 0];

/** A whole file, in base64. */
const content = z.string().meta({ secret: true });

export const restoreArgs = z.strictObject({
  location: fileLocation,
  files: z.array(z.strictObject({ path: z.string(), from: content, to: content })),
  site: siteKey.optional(),
  /** The only sites that may change. */
  names: z.array(z.string()),
});
export type RestoreArgs = z.output<typeof restoreArgs>;

/** Takes an edit out of the Caddyfile, and keeps all later ones. Refuses unless only the edit's own sites change. */
export async function prepareRestore(context: Context, args: RestoreArgs): Promise<Prepared<WriteState>> {
  const snapshot = await readConfig(context);
  const running = snapshot.config;
  const open = await openCaddyfile(context, args.location);
  const files = args.files
    .map((file) => reverseEdit(open, file))
    .filter(({ before, after }) => !before.equals(after));

  const restored = withContents(open.caddyfile, new Map(files.map(({ path, after }) => [path, after])));
  const after = configOf(await adaptCaddyfile(context, restored), running);
  const changed = listChangedSites(running, after);
  const others = changed.filter((name) => !name || !args.names.includes(name));
  if (others.length > 0) {
    const named = others.map((name) => name ?? "Caddy's settings").join(", ");
    throw new Problem(
      "conflict",
      `Restoring ${args.location.path} would also change ${named}. A later change may build on this one, the file may have edits that Caddy has not loaded, or Caddy changes that are not in the file: caddy.reload_caddyfile shows them.`,
    );
  }
  // A name that has got its own copy of a shared block since would keep the edit.
  const missed = sitesOf(running).find(({ name }) => args.names.includes(name) && !changed.includes(name));
  if (missed && changed.length > 0)
    throw new Problem("conflict", `The routes for ${missed.name} have changed since.`);
  const prepared = prepareWrite(context, snapshot, {
    title: `restore ${args.names.join(", ")} in ${args.location.path}`,
    after,
    diff: [],
    basis: args.files,
    changedSite: args.site,
  });
  return throughCaddyfile(context, open, prepared, files, [running, after]);
}

function reverseEdit(
  { caddyfile }: OpenCaddyfile,
  { path, ...edit }: RestoreArgs["files"][number],
): FileChange {
  const file = caddyfile.files.get(path);
  if (!file) throw new Problem("conflict", `${caddyfile.path} no longer imports ${path}.`);
  const [from, to] = [decode(edit.from), decode(edit.to)];
  const text = file.text === from || file.text === to ? to : patch(file.text, from, to);
  if (text === undefined) throw new Problem("conflict", `The same lines of ${path} have been edited since.`);
  return { path, before: file.bytes, after: Buffer.from(text, "latin1") };
}

/** One character for each byte, as in a parsed file. */
function decode(base64: string): string {
  return Buffer.from(base64, "base64").toString("latin1");
}

function patch(text: string, from: string, to: string): string | undefined {
  for (const context of CONTEXT_LINES) {
    const patched = applyPatch(text, structuredPatch("", "", from, to, "", "", { context }));
    if (patched !== false) return patched;
  }
  return undefined;
}
