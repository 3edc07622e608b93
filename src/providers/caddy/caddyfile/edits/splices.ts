import { fileAt, withContents } from "../syntax/caddyfile.ts";
import { BOM } from "../syntax/lexer.ts";
import { type Caddyfile, childrenOf, flatten, type Position, problemAt } from "../syntax/types.ts";

/** Replaces a range of a file's bytes. `text` has one character for each byte, like the file's own. */
export interface Splice {
  file: string;
  start: number;
  end: number;
  text: string;
}

export function encode(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** Applies splices whose offsets all refer to the given Caddyfile. Ranges that are removed may overlap. */
export function applySplices(caddyfile: Caddyfile, splices: Splice[]): Caddyfile {
  const contents = new Map<string, Buffer>();
  for (const path of new Set(splices.map(({ file }) => file))) {
    const { text } = fileAt(caddyfile, path);
    let [edited, at] = ["", 0];
    for (const splice of splices.filter(({ file }) => file === path).sort((a, b) => a.start - b.start)) {
      edited += text.slice(at, splice.start) + splice.text;
      at = Math.max(at, splice.end);
    }
    // Caddy refuses a file of no bytes, and 2.6 does so even for an imported one.
    contents.set(path, Buffer.from(edited + text.slice(at) || lineEndingAt(text, 0), "latin1"));
  }
  return withContents(caddyfile, contents);
}

export function lineStart(text: string, offset: number): number {
  const start = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
  return start === 0 && text.startsWith(BOM) ? BOM.length : start;
}

/** The offset after the line's ending, or the end of the file. */
export function nextLineStart(text: string, offset: number): number {
  return text.indexOf("\n", offset) + 1 || text.length;
}

/** The ending of the line before an offset, or else of the first line. */
export function lineEndingAt(text: string, offset: number): string {
  const before = text.lastIndexOf("\n", offset - 1);
  return text[(before < 0 ? text.indexOf("\n") : before) - 1] === "\r" ? "\r\n" : "\n";
}

export function indentationOf(caddyfile: Caddyfile, { file, start }: Position): string {
  const { text } = fileAt(caddyfile, file);
  return /^[ \t]*/.exec(text.slice(lineStart(text, start), start))?.[0] ?? "";
}

/** One level of indentation as the file has it, or else as `caddy fmt` writes it. */
export function indentationUnit(caddyfile: Caddyfile, path: string): string {
  for (const parent of flatten(fileAt(caddyfile, path).statements)) {
    const [child] = childrenOf(parent);
    if (!child || child.line === parent.line) continue;
    const unit = indentationOf(caddyfile, child).slice(indentationOf(caddyfile, parent).length);
    if (unit) return unit;
  }
  return "\t";
}

/** The whole lines of a statement, with the comment at its end. Throws if it shares a line with other tokens. */
export function linesOf(caddyfile: Caddyfile, position: Position): Splice {
  const { text } = fileAt(caddyfile, position.file);
  const [start, end] = [lineStart(text, position.start), nextLineStart(text, position.end)];
  const [before, after] = [text.slice(start, position.start), text.slice(position.end, end)];
  if (before.trim() !== "" || !/^\s*(#|$)/.test(after))
    throw problemAt(
      position,
      "this line holds more than one directive or brace. Run `caddy fmt` on the file.",
    );
  return { file: position.file, start, end, text: text.slice(start, end) };
}

/** Inserts lines at the start of a line or at the end of the file, which keeps or lacks its final line break. */
export function insertLines(caddyfile: Caddyfile, file: string, offset: number, lines: string[]): Splice {
  const { text } = fileAt(caddyfile, file);
  const ending = lineEndingAt(text, offset);
  const isMidLine = offset !== lineStart(text, offset);
  const inserted = lines.map((line) => (isMidLine ? ending + line : line + ending)).join("");
  return { file, start: offset, end: offset, text: inserted };
}

/** Removes whole lines, and a blank line that would be left over. */
export function removeLines(caddyfile: Caddyfile, lines: Splice): Splice {
  const { text } = fileAt(caddyfile, lines.file);
  let { start, end } = lines;
  const isFirst = start === lineStart(text, 0);
  const next = text.slice(end, nextLineStart(text, end));
  if (isFirst && next.trim() === "") end += next.length;
  if (!isFirst && /^\}?$/.test(next.trim())) {
    const previous = lineStart(text, start - 1);
    if (text.slice(previous, start).trim() === "") start = previous;
  }
  if (text[end - 1] !== "\n" && text[start - 1] === "\n") start -= lineEndingAt(text, start).length;
  return { file: lines.file, start, end, text: "" };
}
