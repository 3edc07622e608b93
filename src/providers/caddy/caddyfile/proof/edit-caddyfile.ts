import { isDeepStrictEqual as same } from "node:util";
import { Problem, ProviderProblem } from "../../../../core/problem.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { fileAt } from "../syntax/caddyfile.ts";
import { countLineBreaks } from "../syntax/lexer.ts";
import { type Caddyfile, formatPosition } from "../syntax/types.ts";
import { adaptCaddyfile, describesConfig, withVariables } from "./adapt.ts";
import { type Deviation, findDeviations } from "./compare.ts";
import { type Adapted, configOf } from "./hidden-files.ts";
import { withSortedSets } from "./settings.ts";

const MAX_NAMED = 5;

/** How a change of the config is made in a Caddyfile. */
export interface CaddyfileChange {
  /** Throws a Problem that names the file and line if the Caddyfile's shape does not allow the change. */
  edit(caddyfile: Caddyfile): Caddyfile;
  /** Whether an adapted config has the change. Its servers may be numbered differently: see `findSameServer`. */
  isDone(config: unknown): boolean;
  /** The lines for a person to paste. They hold nothing from the running config that may be secret. */
  paste: string;
}

export interface CaddyfileEdit {
  /** Only the files that change. */
  files: { path: string; before: Buffer; after: Buffer }[];
  /** The config that a reload of the edited files gives. */
  config: unknown;
}

/** The Caddyfile was edited without a reload, or Caddy was changed through its API. */
export class CaddyfileMismatch extends Problem {
  /** The names of the sites that differ. Empty if only other settings do. */
  readonly sites: string[];

  constructor(path: string, deviations: Deviation[], paste?: string) {
    super(
      "conflict",
      `${path} does not describe the config that Caddy runs: they differ in ${formatDeviations(deviations)}. ` +
        "Either the file was edited without a reload, or Caddy was changed through its API. Reload Caddy, or bring the file up to date.",
      paste === undefined ? {} : { data: { paste } },
    );
    this.sites = [...new Set(deviations.flatMap(({ site }) => site ?? []))];
  }
}

function formatDeviations(deviations: Deviation[]): string {
  const subjects = [...new Set(deviations.map(({ subject }) => subject))];
  const more = subjects.length > MAX_NAMED ? ` and ${subjects.length - MAX_NAMED} more` : "";
  return (
    subjects.slice(0, MAX_NAMED).join(", ") + more ||
    "details such as @id, hidden files or the order of routes"
  );
}

/** Says how a Caddyfile differs from the running config. Undefined if it describes that config. */
export function findMismatch(
  adapted: Adapted,
  running: unknown,
  paste?: string,
): CaddyfileMismatch | undefined {
  if (describesConfig(adapted, running)) return undefined;
  const [old, described] = [withSortedSets(running), withSortedSets(configOf(adapted, running))];
  return new CaddyfileMismatch(adapted.path, findDeviations(old, old, described), paste);
}

/**
 * Makes a change in a copy of the Caddyfile, and has Caddy show that the copy differs from the running config only as
 * `after` does. Writes nothing. A refusal has the lines to paste in `details.data.paste`.
 */
export async function editCaddyfile(
  context: Context,
  caddyfile: Caddyfile,
  running: unknown,
  { after, inCaddyfile: change }: { after: unknown; inCaddyfile?: CaddyfileChange },
): Promise<CaddyfileEdit> {
  if (!change) throw new Problem("unsupported", `This change cannot be made in ${caddyfile.path}.`);
  try {
    const mismatch = findMismatch(await adaptCaddyfile(context, caddyfile), running, change.paste);
    if (mismatch) throw mismatch;
    if (same(running, after)) return { files: [], config: running };
    return await proveEdit(context, caddyfile, running, after, change);
  } catch (error) {
    if (!(error instanceof Problem) || error instanceof ProviderProblem || error instanceof CaddyfileMismatch)
      throw error;
    const message = `${error.message} The Caddyfile was left as it is. To make the change by hand, use the lines in "paste".`;
    throw new Problem(error.reason, message, { data: { paste: change.paste } });
  }
}

async function proveEdit(
  context: Context,
  caddyfile: Caddyfile,
  running: unknown,
  intended: unknown,
  change: CaddyfileChange,
): Promise<CaddyfileEdit> {
  const edited = change.edit(await withVariables(context, caddyfile));
  const files = [...edited.files.values()]
    .map(({ path, bytes }) => ({ path, before: fileAt(caddyfile, path).bytes, after: bytes }))
    .filter(({ before, after }) => !before.equals(after));
  const place = files[0] ? formatPosition(firstChangeIn(files[0])) : caddyfile.path;

  const adapted = await adaptCaddyfile(context, edited).catch((error: unknown) => {
    if (!(error instanceof Problem) || error instanceof ProviderProblem) throw error;
    throw new Problem(
      "unsupported",
      `${place}: Caddy would reject an edit here. After the edit: ${error.message}`,
    );
  });
  const config = configOf(adapted, running);
  const deviations = findDeviations(
    withSortedSets(running),
    withSortedSets(intended),
    withSortedSets(config),
  );
  if (deviations.length > 0)
    throw new Problem(
      "conflict",
      `${place}: an edit here would also change ${formatDeviations(deviations)}.`,
    );
  if (!change.isDone(config)) {
    const cause =
      "an edit here would not have the wanted effect, because of the block's other directives or their order.";
    throw new Problem("conflict", `${place}: ${cause}`);
  }
  return { files, config };
}

function firstChangeIn({ path, before, after }: CaddyfileEdit["files"][number]) {
  const offset = before.findIndex((byte, index) => byte !== after[index]);
  return {
    file: path,
    line: 1 + countLineBreaks(before.toString("latin1", 0, offset < 0 ? before.length : offset)),
  };
}
