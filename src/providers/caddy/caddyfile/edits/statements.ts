import { solvePieces } from "../syntax/arguments.ts";
import { fileAt } from "../syntax/caddyfile.ts";
import { isGlob } from "../syntax/glob.ts";
import {
  type Caddyfile,
  childrenOf,
  flatten,
  formatPosition,
  keyOf,
  problemAt,
  type Statement,
  type Token,
} from "../syntax/types.ts";
import { type Directive, formatDirectives, formatValue, type Value } from "./directives.ts";
import {
  applySplices,
  encode,
  indentationOf,
  indentationUnit,
  insertLines,
  lineEndingAt,
  lineStart,
  linesOf,
  nextLineStart,
  removeLines,
  type Splice,
} from "./splices.ts";

/** Where in a block new lines go. The default is its end. Caddy sorts most directives, wherever they are written. */
export type Place = "first" | { before: Statement } | { after: Statement };

/** Throws if a statement is imported more than once, because an edit would change every place that imports it. */
export function requireUnshared(caddyfile: Caddyfile, statement: Statement): void {
  if (!caddyfile.shared.has(keyOf(statement))) return;
  const origin = statement.via ? ` in place of the import at ${formatPosition(statement.via)}` : "";
  throw problemAt(
    statement,
    `this line is imported in several places, and all of them would change. Give the site its own copy${origin}.`,
  );
}

/** Inserts directives into the block of `parent`. */
export function insertDirectives(
  caddyfile: Caddyfile,
  parent: Statement,
  directives: Directive[],
  place?: Place,
): Caddyfile {
  return applySplices(caddyfile, [insertion(caddyfile, parent, directives, place)]);
}

export function insertion(
  caddyfile: Caddyfile,
  parent: Statement,
  directives: Directive[],
  place?: Place,
): Splice {
  requireUnshared(caddyfile, parent);
  const { file, block } = parent;
  const { text } = fileAt(caddyfile, file);
  const unit = indentationUnit(caddyfile, file);
  const outer = indentationOf(caddyfile, parent);
  const written = childrenOf(parent).flatMap((child) => writtenIn(parent, child) ?? []);
  const sibling = written.find(({ line }) => line !== parent.line);
  const indentation = sibling
    ? indentationOf(caddyfile, sibling)
    : outer + (block && !block.open ? "" : unit);
  const lines = formatDirectives(directives, unit).map((line) => indentation + encode(line));

  if (!block || (block.open && block.close && !block.close.startsLine && written.length === 0)) {
    const ending = lineEndingAt(text, parent.end);
    const start = block?.open?.start ?? parent.end;
    return { file, start, end: parent.end, text: [block ? "{" : " {", ...lines, `${outer}}`].join(ending) };
  }
  if (typeof place === "object" && "before" in place) {
    const next = writtenIn(parent, place.before);
    if (next) {
      const offset = aboveComments(text, linesOf(caddyfile, next).start);
      const isSetApart = text.slice(lineStart(text, offset - 1), offset).trim() === "";
      return insertLines(caddyfile, file, offset, isSetApart ? [...lines, ""] : lines);
    }
  }
  const last =
    typeof place === "object" && "after" in place ? writtenIn(parent, place.after) : written.at(-1);
  const offset =
    last && place !== "first"
      ? linesOf(caddyfile, last).end
      : nextLineStart(text, (block.open ?? parent).end);
  return insertLines(caddyfile, file, offset, lines);
}

/** The statement that stands in the parent's own text for one of its children: the child, or the `import` of it. */
function writtenIn(parent: Statement, child: Statement | undefined): Statement | undefined {
  if (!child) return undefined;
  return child.via === parent.via && child.file === parent.file ? child : writtenIn(parent, child.via);
}

/** The comment lines directly above a statement belong to it. */
function aboveComments(text: string, offset: number): number {
  let start = offset;
  while (start > lineStart(text, 0) && /^\s*#/.test(text.slice(lineStart(text, start - 1), start)))
    start = lineStart(text, start - 1);
  return start;
}

/** Removes statements with their blocks. A snippet stays as it is if removing its `import` does the job. */
export function removeDirectives(caddyfile: Caddyfile, statements: Statement[]): Caddyfile {
  return applySplices(caddyfile, removals(caddyfile, statements));
}

export function removals(caddyfile: Caddyfile, statements: Statement[]): Splice[] {
  const removed = new Set(flatten(statements));
  const needed = new Set<Statement>();
  for (const kept of flatten(caddyfile.statements).filter((statement) => !removed.has(statement))) {
    for (let { via } = kept; via; via = via.via) needed.add(via);
  }
  const removesSite = caddyfile.statements.some((site) => removed.has(site));
  // An import of sites, or one such as `routes/*`, stays for the content that is added later.
  const isForFiles = ({ tokens: [, name, ...args] }: Statement) =>
    args.length === 0 && (removesSite || isGlob(name?.text ?? ""));
  const staysImported = (statement: Statement, via: Statement) =>
    needed.has(via) || (isForFiles(via) && isUnsharedInFile(caddyfile, statement));
  const written = new Set(
    statements.map((statement) => {
      let outermost = statement;
      while (outermost.via && !staysImported(outermost, outermost.via)) outermost = outermost.via;
      return outermost;
    }),
  );

  const ranges: Splice[] = [];
  for (const statement of [...written].sort((a, b) => a.start - b.start)) {
    requireUnshared(caddyfile, statement);
    const lines = linesOf(caddyfile, statement);
    const above = ranges.findLast(({ file }) => file === lines.file);
    const gap = above && fileAt(caddyfile, lines.file).text.slice(above.end, lines.start);
    if (above && gap?.trim() === "") above.end = Math.max(above.end, lines.end);
    else ranges.push(lines);
  }
  return ranges.map((range) => removeLines(caddyfile, range));
}

/** Whether a statement is at the top level of its file, and so in no snippet, and is imported just once. */
function isUnsharedInFile(caddyfile: Caddyfile, statement: Statement): boolean {
  const { statements } = fileAt(caddyfile, statement.file);
  return statements.some(({ start }) => start === statement.start) && !caddyfile.shared.has(keyOf(statement));
}

export function replaceDirective(
  caddyfile: Caddyfile,
  statement: Statement,
  directives: Directive[],
): Caddyfile {
  requireUnshared(caddyfile, statement);
  const { file, start, end } = statement;
  const separator = lineEndingAt(fileAt(caddyfile, file).text, start) + indentationOf(caddyfile, statement);
  const text = encode(formatDirectives(directives, indentationUnit(caddyfile, file)).join(separator));
  return applySplices(caddyfile, [{ file, start, end, text }]);
}

/** Replaces one token of a statement. If an `import` passes the token in, the import's argument is replaced. */
export function replaceArgument(
  caddyfile: Caddyfile,
  statement: Statement,
  token: Token,
  value: Value,
): Caddyfile {
  return applySplices(caddyfile, replacement(caddyfile, statement, token, value));
}

export function replacement(
  caddyfile: Caddyfile,
  statement: Statement,
  token: Token,
  value: Value,
): Splice[] {
  const { via } = statement;
  const values = via && token.pieces && argumentsFor(token.pieces, value);
  if (values)
    return [...values].flatMap(([arg, part]) =>
      arg.text === part ? [] : replacement(caddyfile, via, arg, part),
    );
  requireUnshared(caddyfile, statement);
  return [{ file: token.file, start: token.start, end: token.end, text: encode(formatValue(value)) }];
}

function argumentsFor(pieces: (string | Token)[], value: Value): Map<Token, Value> | undefined {
  if (typeof value === "string") return solvePieces(pieces, value);
  const [only, ...others] = pieces.filter((piece) => piece !== "");
  if (typeof only === "object" && others.length === 0) return new Map([[only, value]]);
  const last = pieces.at(-1);
  const placeholder = `{${value.placeholder}}`;
  if (typeof last !== "string" || !last.endsWith(placeholder)) return undefined;
  return solvePieces(pieces.with(-1, last.slice(0, -placeholder.length)), value.text);
}

/** Adds arguments to the end of a statement's line. */
export function addition(caddyfile: Caddyfile, statement: Statement, values: Value[]): Splice {
  requireUnshared(caddyfile, statement);
  const end = statement.tokens.at(-1)?.end ?? statement.start;
  const text = encode(values.map((value) => ` ${formatValue(value)}`).join(""));
  return { file: statement.file, start: end, end, text };
}

/** Removes some of a statement's tokens, but not all, with the space or comma that sets each apart. */
export function omissions(caddyfile: Caddyfile, statement: Statement, omitted: Token[]): Splice[] {
  requireUnshared(caddyfile, statement);
  const { file, tokens } = statement;
  const { text } = fileAt(caddyfile, file);
  const lastKept = tokens.findLastIndex((token) => !omitted.includes(token) && token.text !== ",");
  return tokens.flatMap((token, index) => {
    const [previous, next] = [tokens[index - 1], tokens[index + 1]];
    if (index === lastKept && token.raw.endsWith(","))
      return [{ file, start: token.end - 1, end: token.end, text: "" }];
    const isLoneComma = token.text === "," && (index > lastKept || (previous && omitted.includes(previous)));
    if (!omitted.includes(token) && !isLoneComma) return [];
    const [start, end] =
      index > lastKept ? [previous?.end ?? token.start, token.end] : [token.start, next?.start ?? token.end];
    const hasComment = (text.slice(start, token.start) + text.slice(token.end, end)).includes("#");
    return [
      hasComment ? { file, start: token.start, end: token.end, text: "" } : { file, start, end, text: "" },
    ];
  });
}
