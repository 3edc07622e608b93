import { diffLines } from "diff";
import type { Context } from "../../../../provider-api/context.ts";
import type { Difference } from "../../../../provider-api/write.ts";
import { maskConfig } from "../../../../provider-kit/caddy/secrets.ts";
import { MASK } from "../../../../redact/mask.ts";
import { countLineBreaks, tokenize } from "../../caddyfile/syntax/lexer.ts";
import type { Token } from "../../caddyfile/syntax/types.ts";

const MAX_LINES = 40;

/** Words of a Caddyfile that the adapted config spells in another way. */
const KEYWORDS = "http https uri permanent temporary internal off private_ranges";

export interface FileChange {
  path: string;
  before: Buffer;
  after: Buffer;
}

/**
 * One row for each run of changed lines. Nothing in a Caddyfile marks a secret, so an argument is only shown if all its
 * words are also in the masked configs or in `knownText`, and a comment never is. Rows have no line numbers, which
 * would make a plan stale when another site is added.
 */
export function diffFiles(
  context: Context,
  files: FileChange[],
  configs: unknown[],
  knownText = "",
): Difference[] {
  const masked = JSON.stringify(configs.map((config) => maskConfig(context, config)));
  const known = new Set(wordsIn(`${KEYWORDS} ${knownText} ${masked}`));
  return files.flatMap(({ path, before, after }) => {
    const [oldText, newText] = [before.toString("latin1"), after.toString("latin1")];
    const [oldLines, newLines] = [maskLines(path, oldText, known), maskLines(path, newText, known)];
    const rows: Difference[] = [];
    let [oldAt, newAt] = [0, 0];
    let row: Difference | undefined;
    for (const { added, removed, count } of diffLines(oldText, newText, { ignoreNewlineAtEof: true })) {
      if (!added && !removed) row = undefined;
      else if (!row) {
        row = { field: path };
        rows.push(row);
      }
      if (row && removed) row.before = joinLines(oldLines.slice(oldAt, oldAt + count));
      if (row && added) row.after = joinLines(newLines.slice(newAt, newAt + count));
      if (!added) oldAt += count;
      if (!removed) newAt += count;
    }
    return rows.filter((each) => each.before || each.after);
  });
}

function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
}

function maskLines(path: string, text: string, known: Set<string>): string[] {
  const isShown = (token: Token, previous: Token | undefined) =>
    (token.startsLine && /^[a-z_]+$/.test(token.raw)) ||
    /^(@[\w-]+|\{\$\w+\})$/.test(token.raw) ||
    (previous?.startsLine && previous.text === "import") ||
    wordsIn(token.text).every((word) => known.has(word));
  const between = (from: number, to?: number) => text.slice(from, to).replace(/#.*/g, `# ${MASK}`);

  const tokens = tokenize(path, text);
  const parts = tokens.map((token, index) => {
    const previous = tokens[index - 1];
    const shown = isShown(token, previous) ? token.raw : MASK + "\n".repeat(countLineBreaks(token.raw));
    return between(previous?.end ?? 0, token.start) + shown;
  });
  return (parts.join("") + between(tokens.at(-1)?.end ?? 0)).replace(/^\xef\xbb\xbf/, "").split(/\r?\n/);
}

function joinLines(lines: string[]): string | undefined {
  const more = lines.length > MAX_LINES ? [`(and ${lines.length - MAX_LINES} more lines)`] : [];
  return [...lines.slice(0, MAX_LINES), ...more].join("\n").replace(/^\n+|\n+$/g, "") || undefined;
}
