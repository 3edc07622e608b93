import { parse, stringify, TomlError } from "smol-toml";
import { isFields } from "../../core/result.ts";
import { byWholeLines, type Format, SyntaxFault } from "./format.ts";

/** One or more whole lines: a table's header, a key with its value, or a comment or blank line. */
interface Statement {
  text: string;
  kind: "header" | "pair" | "other";
  /** From the root, as far as the statement is about one key only. */
  path: string[];
}

export const toml: Format = {
  name: "TOML",
  parse: parseToml,
  print: printTable,

  set: (text, path, value) =>
    byWholeLines(text, (whole, eol) => {
      const statements = statementsOf(whole);
      const parent = path.slice(0, -1);
      const header = statements.find((each) => each.kind === "header" && isAt(each, parent));
      if (header && parent.length > 1) return setInTable(statements, header, path, value, eol);

      // An inline table cannot be added to, but an empty one can go.
      const kept = statements.map((each) =>
        each.kind === "pair" && isAt(each, parent)
          ? each.text.replace(/^[^=]*=\s*\{\s*\}[ \t]*/, "")
          : each.text,
      );
      return [...kept, whole && eol, printTable(path, value).replaceAll("\n", eol)].join("");
    }),

  remove: (text, path) =>
    byWholeLines(text, (whole) => {
      const statements = statementsOf(whole);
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
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    throw error instanceof TomlError ? new SyntaxFault(error.line) : error;
  }
}

/** The parser gives no positions. But a statement ends with the first line at which it parses by itself. */
function statementsOf(whole: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  let text = "";
  for (const line of whole.split(/(?<=\n)/)) {
    text += line;
    const keys = keysIn(text);
    if (!keys) continue;
    if (keys.length === 0) statements.push({ text, kind: "other", path: [] });
    else if (text.trimStart().startsWith("[")) {
      table = keys;
      statements.push({ text, kind: "header", path: keys });
    } else statements.push({ text, kind: "pair", path: [...table, ...keys] });
    text = "";
  }
  return statements;
}

/** Nothing for a statement that goes on in the next line. */
function keysIn(text: string): string[] | undefined {
  try {
    return soleKeys(parseToml(text));
  } catch (error) {
    if (error instanceof SyntaxFault) return undefined;
    throw error;
  }
}

function soleKeys(value: unknown): string[] {
  const [sole, another] = isFields(value) ? Object.entries(value) : [];
  return sole && !another ? [sole[0], ...soleKeys(sole[1])] : [];
}

function isUnder(statement: Statement, path: string[]): boolean {
  return path.every((key, index) => statement.path[index] === key);
}

function isAt(statement: Statement, path: string[]): boolean {
  return statement.path.length === path.length && isUnder(statement, path);
}

/** The new pair takes the old one's line, or the first of the table where the old was a table of its own. */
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
  const pairs = Object.entries(isFields(value) ? value : {}).map(([key, item]) => printPair(key, item));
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
  if (!isFields(value) || value instanceof Date)
    return stringify({ v: value }).slice("v = ".length).trimEnd();
  const pairs = Object.entries(value).map(([key, item]) => printPair(key, item));
  return `{ ${pairs.join(", ")} }`;
}
