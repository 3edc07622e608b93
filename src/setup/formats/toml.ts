import { parse, stringify, TomlError } from "smol-toml";
import { MAX_DEPTH, TOO_DEEP } from "../../config/jsonc-check.ts";
import { isJsonObject } from "../../core/result.ts";
import { editWholeLines, FileSyntaxError, type Format, limitExceeded } from "./format.ts";

/** One or more whole lines: a table's header, a key with its value, or a comment or blank line. */
interface Statement {
  text: string;
  kind: "header" | "pair" | "other";
  /** The full key path, down to the point where the statement has several keys. */
  path: string[];
}

export const toml: Format = {
  name: "TOML",
  maxMib: 1,
  parse: parseToml,
  print: printTable,

  set: (text, path, value) =>
    editWholeLines(text, (whole, eol) => {
      const statements = splitStatements(whole);
      const parent = path.slice(0, -1);
      const header = statements.find((each) => each.kind === "header" && isAt(each, parent));
      if (header && parent.length > 1) return setInTable(statements, header, path, value, eol);

      // An inline table cannot be extended, so an empty one is removed to make room for a table header.
      const kept = statements.map((each) =>
        each.kind === "pair" && isAt(each, parent)
          ? each.text.replace(/^[^=]*=\s*\{\s*\}[ \t]*/, "")
          : each.text,
      );
      return [...kept, whole && eol, printTable(path, value).replaceAll("\n", eol)].join("");
    }),

  remove: (text, path) =>
    editWholeLines(text, (whole) => {
      const statements = splitStatements(whole);
      const isGapBefore = (each: Statement, next: Statement | undefined) =>
        each.text.trim() === "" && next?.kind === "header" && isUnder(next, path);
      return statements
        .filter((each, index) => !isUnder(each, path) && !isGapBefore(each, statements[index + 1]))
        .map((each) => each.text)
        .join("");
    }),
};

function parseToml(text: string): unknown {
  try {
    return parse(text, { integersAsBigInt: "asNeeded", maxDepth: MAX_DEPTH });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw error.message.includes("excessively nested")
      ? limitExceeded(TOO_DEEP)
      : new FileSyntaxError(error.line);
  }
}

/** Matches strings and comments, so that brackets and line breaks in them are skipped; then brackets and line breaks. */
const TOKEN = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'{3}[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|[[\]{}\n]/g;

/** Splits a valid text at each line break outside strings and brackets, because smol-toml gives no positions. */
function splitStatements(whole: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  let [start, depth] = [0, 0];
  for (const { 0: token, index } of whole.matchAll(TOKEN)) {
    if (token === "[" || token === "{") depth++;
    if (token === "]" || token === "}") depth--;
    if (token !== "\n" || depth > 0) continue;
    const text = whole.slice(start, index + 1);
    start = index + 1;
    const keys = singleKeyPath(parseToml(text));
    if (keys.length === 0) statements.push({ text, kind: "other", path: [] });
    else if (text.trimStart().startsWith("[")) {
      table = keys;
      statements.push({ text, kind: "header", path: keys });
    } else statements.push({ text, kind: "pair", path: [...table, ...keys] });
  }
  return statements;
}

function singleKeyPath(value: unknown): string[] {
  const [sole, another] = isJsonObject(value) ? Object.entries(value) : [];
  return sole && !another ? [sole[0], ...singleKeyPath(sole[1])] : [];
}

function isUnder(statement: Statement, path: string[]): boolean {
  return path.every((key, index) => statement.path[index] === key);
}

function isAt(statement: Statement, path: string[]): boolean {
  return statement.path.length === path.length && isUnder(statement, path);
}

/**
 * Replaces the old pair in place. If the old value was a sub-table or is missing, the pair goes right after the header.
 */
function setInTable(
  all: Statement[],
  header: Statement,
  path: string[],
  value: unknown,
  eol: string,
): string {
  const pair = printPair(path.at(-1) ?? "", value) + eol;
  const old = all.find((each) => isUnder(each, path));
  const isInPlace = old?.kind === "pair";
  const rewrite = (each: Statement) => {
    if (each === header && !isInPlace) return each.text + pair;
    if (each === old && isInPlace) return pair;
    return isUnder(each, path) ? "" : each.text;
  };
  return all.map(rewrite).join("");
}

function printTable(path: string[], value: unknown): string {
  const pairs = Object.entries(isJsonObject(value) ? value : {}).map(([key, item]) => printPair(key, item));
  return [`[${path.map(printKey).join(".")}]`, ...pairs, ""].join("\n");
}

function printPair(key: string, value: unknown): string {
  return `${printKey(key)} = ${printValue(value)}`;
}

function printKey(key: string): string {
  return /^[\w-]+$/.test(key) ? key : printValue(key);
}

function printValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(printValue).join(", ")}]`;
  if (!isJsonObject(value) || value instanceof Date)
    return stringify({ v: value }).slice("v = ".length).trimEnd();
  const pairs = Object.entries(value).map(([key, item]) => printPair(key, item));
  return `{ ${pairs.join(", ")} }`;
}
