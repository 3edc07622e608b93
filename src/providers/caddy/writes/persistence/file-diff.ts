import { diffLines } from "diff";
import type { Context } from "../../../../provider-api/context.ts";
import type { Difference } from "../../../../provider-api/write.ts";
import { maskConfig } from "../../../../provider-kit/caddy/secrets.ts";
import { MASK } from "../../../../redact/mask.ts";
import { OWN_COMMENTS } from "../../caddyfile/edits/directives.ts";
import { countLineBreaks, tokenize } from "../../caddyfile/syntax/lexer.ts";
import type { Token } from "../../caddyfile/syntax/types.ts";

const MAX_LINES = 40;

/** Words of a Caddyfile that the adapted config spells in another way. */
const KEYWORDS = "http https uri permanent temporary internal off default private_ranges";

/** A run of changed lines, by their indexes in the old and the new text. */
type Hunk = Record<"from" | "to", { old: number; new: number }>;

export interface FileChange {
  path: string;
  before: Buffer;
  after: Buffer;
}

/**
 * One row for each run of changed lines. Nothing in a Caddyfile marks a secret, so an argument is only shown if all its
 * words are also in the masked configs or in `knownText`, and a person's comment never is. Rows have no line numbers, which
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
    const rows = findHunks(oldText, newText).map(({ from, to }) => ({
      field: path,
      before: joinLines(oldLines.slice(from.old, to.old)),
      after: joinLines(newLines.slice(from.new, to.new)),
    }));
    return rows.filter((row) => row.before || row.after);
  });
}

/** A hunk goes on across lines that only close a block, which say nothing about where an edit ends. */
function findHunks(oldText: string, newText: string): Hunk[] {
  const hunks: Hunk[] = [];
  let at = { old: 0, new: 0 };
  let open: Hunk | undefined;
  for (const { added, removed, count, value } of diffLines(oldText, newText, { ignoreNewlineAtEof: true })) {
    const from = at;
    at = { old: at.old + (added ? 0 : count), new: at.new + (removed ? 0 : count) };
    if (!added && !removed) {
      if (/[^\s}]/.test(value)) open = undefined;
    } else if (open) open.to = at;
    else {
      open = { from, to: at };
      hunks.push(open);
    }
  }
  return hunks;
}

function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/** The names of directives, options and matchers. A line in a `map` starts with a value instead, such as an API key. */
function findKeywords(tokens: Token[]): Set<Token> {
  const keywords = new Set<Token>();
  let [lineName, isInMap] = ["", false];
  for (const token of tokens) {
    if (token.startsLine) lineName = token.raw;
    if (token.raw === "{" || token.raw === "}") isInMap = token.raw === "{" && lineName === "map";
    if (token.startsLine && !isInMap && /^([a-z_]+|@[\w-]+)$/.test(token.raw)) keywords.add(token);
  }
  return keywords;
}

function maskLines(path: string, text: string, known: Set<string>): string[] {
  const tokens = tokenize(path, text);
  const keywords = findKeywords(tokens);
  const matchers = new Set([...keywords].map(({ raw }) => raw).filter((raw) => raw.startsWith("@")));
  const isShown = (token: Token, previous: Token | undefined) => {
    const words = wordsIn(token.text);
    return (
      keywords.has(token) ||
      matchers.has(token.raw) ||
      /^(\{\$\w+\}|[{}*/.,]*)$/.test(token.text) ||
      (previous?.startsLine && previous.text === "import") ||
      (words.length > 0 && words.every((word) => known.has(word)))
    );
  };
  const between = (from: number, to?: number) =>
    text
      .slice(from, to)
      .replace(/#.*/g, (comment) => (Object.values(OWN_COMMENTS).includes(comment) ? comment : `# ${MASK}`));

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
