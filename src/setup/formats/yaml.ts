import {
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  type Pair,
  parseDocument,
  stringify,
  type YAMLMap,
} from "yaml";
import { lineAt } from "../../config/jsonc-check.ts";
import { Problem } from "../../core/problem.ts";
import { editWholeLines, FileSyntaxError, type Format, splice } from "./format.ts";
import { firstDuplicateKey, requireWithinLimits } from "./yaml-limits.ts";

// Only the parser's positions are used: writing its document back would change quotes, folding and line ends.

export const yaml: Format = {
  name: "YAML",
  maxMib: 1,
  parse: parseYaml,
  set: (text, path, value) => editWholeLines(text, (whole, eol) => set(whole, path, value, eol)),
  remove: (text, path) => editWholeLines(text, (whole) => remove(whole, path)),
  print: (path, value) => printYaml({ [path.at(-1) ?? ""]: value }),
};

/** Python reads YAML 1.1, where more words need quotes. */
export function printYaml(value: unknown): string {
  return stringify(value, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false });
}

function parseYaml(text: string): unknown {
  // Clients treat a lone CR as a line break. This parser does not, and would miss servers that follow a comment.
  const bareReturn = text.search(/\r(?!\n)/);
  if (bareReturn >= 0) {
    const cause = `In this file, line ${lineAt(text, bareReturn)} ends in a carriage return without a line feed.`;
    throw new Problem("invalid_arguments", `${cause} Save it with LF or CRLF line ends.`);
  }
  requireWithinLimits(text);
  const document = documentOf(text);
  const [error] = document.errors;
  if (error?.code === "MULTIPLE_DOCS") {
    const cause = `A second YAML document starts at line ${lineAt(text, error.pos[0])}.`;
    throw new Problem("invalid_arguments", `${cause} Keep the settings in one document.`);
  }
  if (error) throw new FileSyntaxError(lineAt(text, error.pos[0]));
  const duplicate = firstDuplicateKey(document);
  if (duplicate) throw new FileSyntaxError(lineAt(text, startOf(duplicate)));
  try {
    return document.toJS();
  } catch {
    // An alias has no anchor. The parser gives no position for that, so the first alias is reported.
    throw new FileSyntaxError(lineAt(text, text.search(/[ []\*\w/) + 1));
  }
}

function documentOf(text: string) {
  return parseDocument(text, { logLevel: "error", prettyErrors: false, uniqueKeys: false });
}

interface Member {
  map: YAMLMap;
  pair: Pair;
}

function memberAt(root: unknown, path: string[]): Member | undefined {
  if (path.length === 0) return undefined;
  const map = path.length === 1 ? root : memberAt(root, path.slice(0, -1))?.pair.value;
  if (!isMap(map)) return undefined;
  const pair = map.items.find(({ key }) => isScalar(key) && key.value === path.at(-1));
  return pair && { map, pair };
}

function set(text: string, path: string[], value: unknown, eol: string): string {
  const root = documentOf(text).contents;
  const [name = "", above] = [path.at(-1), path.slice(0, -1)];
  const flow = `${JSON.stringify(name)}: ${JSON.stringify(value)}`;
  const block = (indent: number) =>
    yaml.print(path, value).replace(/(.*)\n/g, (_, line: string) => " ".repeat(indent) + line + eol);

  const present = memberAt(root, path);
  if (present) {
    const [start, end] = [startOf(present.pair.key), endOf(present.pair)];
    if (present.map.flow) return splice(text, start, end, flow);
    return splice(text, lineStart(text, start), lineEnd(text, end), block(columnOf(text, present.pair)));
  }

  const parent = memberAt(root, above);
  if (above.length > 0 && !parent) return set(text, above, { [name]: value }, eol);
  const map = parent ? parent.pair.value : root;
  const first = isMap(map) ? map.items[0] : undefined;
  if (isMap(map) && map.flow && (first || !parent || parent.map.flow)) {
    return splice(text, startOf(map) + 1, startOf(map) + 1, first ? `${flow}, ` : flow);
  }
  if (!parent) {
    const end = /^\.\.\.\s/m.exec(text)?.index ?? text.length;
    return splice(text, end, end, block(first ? columnOf(text, first) : 0));
  }
  if (parent.map.flow) return set(text, above, { [name]: value }, eol);

  // Insert directly below the parent key, where the entry cannot become part of another entry's text.
  if (first) {
    const below = lineEnd(text, endOf(parent.pair.key));
    return splice(text, below, below, block(columnOf(text, first)));
  }
  const below = lineEnd(text, endOf(parent.pair));
  const filled = splice(text, below, below, block(columnOf(text, parent.pair) + 2));
  const isWritten = endOf(map) > startOf(map);
  return isWritten
    ? splice(filled, text.slice(0, startOf(map)).replace(/(?<! ) +$/, "").length, endOf(map))
    : filled;
}

function remove(text: string, path: string[]): string {
  const root = documentOf(text).contents;
  const member = memberAt(root, path);
  if (!member) return text;
  const [start, end] = [startOf(member.pair.key), endOf(member.pair)];
  if (member.map.flow) return splice(text, start, end + (/^\s*, ?/.exec(text.slice(end))?.[0].length ?? 0));

  const rest = splice(text, lineStart(text, start), lineEnd(text, end));
  const parent = memberAt(root, path.slice(0, -1));
  if (member.map.items.length > 1 || !parent) return rest;
  // Without `{}` the parent would be null, where the client expects a map.
  const afterColon = text.indexOf(":", endOf(parent.pair.key)) + 1;
  return splice(rest, afterColon, afterColon, " {}");
}

function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

/** The end of the last value in a node. A block's own range also covers the comments that follow it. */
function endOf(node: unknown): number {
  if (isPair(node)) return Math.max(endOf(node.key), endOf(node.value));
  if (isCollection(node) && !node.flow) return endOf(node.items.at(-1));
  return (isNode(node) && node.range?.[1]) || 0;
}

function columnOf(text: string, { key }: Pair): number {
  return text.slice(lineStart(text, startOf(key))).search(/[^ ]/);
}

function lineStart(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf("\n") + 1;
}

/** Just past the break of the line that holds the character before `offset`. */
function lineEnd(text: string, offset: number): number {
  return text.indexOf("\n", offset - 1) + 1;
}
