import { Problem } from "../../../../core/problem.ts";

export interface Position {
  /** The file's absolute path. */
  file: string;
  line: number;
  /** Offsets in bytes. */
  start: number;
  end: number;
}

export interface Token extends Position {
  /** Without quotes and escapes. A `{$VARIABLE}` is still in it. */
  text: string;
  /** The token as Caddy must get it, with its quotes. */
  raw: string;
  quoted: boolean;
  /** False after an escaped line break, which Caddy does not count. */
  startsLine: boolean;
  /** Set if the token holds `{args[n]}`: its fixed parts, and the arguments of the `import` that fill the gaps. */
  pieces?: (string | Token)[];
}

export interface Block {
  /** Both braces are missing for the only site of a Caddyfile that is written without them. */
  open?: Token;
  close?: Token;
  statements: Statement[];
}

/** A site, a directive or an option: one line of tokens, and the block that the line opens. */
export interface Statement extends Position {
  /** Empty for the global options. */
  tokens: Token[];
  block?: Block;
  /** The `import` that put the statement here. */
  via?: Statement;
}

export interface SourceFile {
  path: string;
  bytes: Buffer;
  /** One character for each byte, so that an edit keeps bytes that are not UTF-8. */
  text: string;
  /** As written, with snippets and imports. */
  statements: Statement[];
}

/** A Caddyfile with all that it imports. An edit returns a new one, in which statements must be looked up again. */
export interface Caddyfile {
  path: string;
  /** By path, the main file first. */
  files: ReadonlyMap<string, SourceFile>;
  /** The paths that each import's absolute pattern matched. */
  matches: ReadonlyMap<string, string[]>;
  /** The top-level statements as Caddy sees them: imports are replaced by their content, and snippets are gone. */
  statements: Statement[];
  /** The statements that are imported more than once, by `keyOf`. */
  shared: ReadonlySet<string>;
  /** The values of the `{$VARIABLE}` texts that Caddy was asked for. */
  variables: ReadonlyMap<string, string>;
}

export function keyOf({ file, start }: Position): string {
  return `${start}:${file}`;
}

export function nameOf({ tokens }: Statement): string {
  return tokens[0]?.text ?? "";
}

export function childrenOf({ block }: Statement): Statement[] {
  return block?.statements ?? [];
}

/** The statements and all those inside them, in the order of the file. */
export function flatten(statements: Statement[]): Statement[] {
  return statements.flatMap((statement) => [statement, ...flatten(childrenOf(statement))]);
}

export function formatPosition({ file, line }: Pick<Position, "file" | "line">): string {
  return `${file}, line ${line}`;
}

/** `cause` must not quote the file, because any token may be a secret. */
export function problemAt(position: Pick<Position, "file" | "line">, cause: string): Problem {
  return new Problem("unsupported", `${formatPosition(position)}: ${cause}`);
}
