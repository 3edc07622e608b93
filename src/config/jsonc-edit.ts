import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { JSONC } from "./jsonc-check.ts";

// jsonc-parser's `modify` is not used, because it reformats the surrounding text and deletes neighbouring comments.

/** Sets the member at `path` in a valid JSONC text, creating missing parents. No other byte changes. */
export function setMember(text: string, path: string[], value: unknown): string {
  const style = styleOf(text);
  const root = treeOf(text);
  if (!root) {
    const gap = text === "" || /[\r\n]$/.test(text) ? "" : style.eol;
    return text + gap + print(nestUnder(path, value), "", style) + style.eol;
  }
  const present = findNodeAtLocation(root, [...path]);
  if (present) {
    return splice(text, present.offset, present.length, print(value, indentAt(text, present.offset), style));
  }
  const [key = "", ...above] = path.toReversed();
  const parent = findNodeAtLocation(root, above.toReversed());
  if (parent?.type === "object") return appendMember(text, parent, key, value, style);
  return setMember(text, path.slice(0, -1), { [key]: value });
}

/** Reverses `setMember`. Comments around the member stay. */
export function removeMember(text: string, path: string[]): string {
  const root = treeOf(text);
  const member = root && findNodeAtLocation(root, [...path])?.parent;
  const object = member?.parent;
  if (!member || !object) return text;
  const siblings = object.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = commaAfter(text, member) ?? (previous && commaAfter(text, previous));
  const start = text.slice(0, member.offset).trimEnd().length;
  // Without its line break, a comment before the member would swallow what follows it on the same line.
  const keepsBreak = text
    .slice(Math.max(previous ? endOf(previous) : object.offset, lineStart(text, start - 1)), start)
    .includes("//");
  const isLastOnLine = /^[ \t]*(?:,[ \t]*)?[\r\n]/.test(text.slice(endOf(member)));
  const from = keepsBreak && !isLastOnLine ? member.offset : start;
  const cuts = [[from, endOf(member) - from], ...(comma === undefined ? [] : [[comma, 1]])];
  return cuts
    .sort(([a = 0], [b = 0]) => b - a)
    .reduce((rest, [offset = 0, length = 0]) => splice(rest, offset, length, ""), text);
}

interface Style {
  eol: string;
  unit: string;
}

function treeOf(text: string): Node | undefined {
  return parseTree(text, [], JSONC);
}

function styleOf(text: string): Style {
  return { eol: /\r\n|\n|\r/.exec(text)?.[0] ?? "\n", unit: /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  " };
}

function appendMember(text: string, object: Node, key: string, value: unknown, style: Style): string {
  const last = object.children?.at(-1);
  const outer = indentAt(text, object.offset);
  const closing = endOf(object) - 1;
  const at = text.slice(0, closing).trimEnd().length;
  const spansLines = /[\r\n]/.test(text.slice(object.offset, closing));
  const indent = last && spansLines ? indentAt(text, last.offset) : outer + style.unit;
  const member =
    last && !spansLines
      ? ` ${JSON.stringify(key)}: ${print(value, outer, style)}`
      : `${style.eol}${indent}${JSON.stringify(key)}: ${print(value, indent, style)}`;
  if (!last) return splice(text, at, 0, spansLines ? member : member + style.eol + outer);
  if (commaAfter(text, last) !== undefined) return splice(text, at, 0, `${member},`);
  return splice(splice(text, at, 0, member), endOf(last), 0, ",");
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  const offset = scanner.getTokenOffset();
  return text[offset] === "," ? offset : undefined;
}

function print(value: unknown, indent: string, { eol, unit }: Style): string {
  return JSON.stringify(value, null, unit).replaceAll("\n", eol + indent);
}

function nestUnder(path: string[], value: unknown): unknown {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? "";
}

function lineStart(text: string, offset: number): number {
  return Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\r", offset)) + 1;
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function splice(text: string, offset: number, length: number, insert: string): string {
  return text.slice(0, offset) + insert + text.slice(offset + length);
}
