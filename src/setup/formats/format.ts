import { Problem } from "../../core/problem.ts";

/** Edits one kind of file in place, so that comments and layout stay. Texts come without a byte-order mark. */
export interface Format {
  name: string;
  /** The largest file that is read, in MiB. */
  maxMib: number;
  /** Throws a `FileSyntaxError`, or a `Problem` if there is more to report than the line. */
  parse(text: string): unknown;
  /** Creates missing parents. */
  set(text: string, path: string[], value: unknown): string;
  remove(text: string, path: string[]): string;
  /** The member alone, as `set` would write it. */
  print(path: string[], value: unknown): string;
}

/** Carries only the line number: a parser's own message quotes the text around the error, which may hold a token. */
export class FileSyntaxError extends Error {
  constructor(readonly line: number) {
    super(`line ${line}`);
  }
}

/** `problem` completes the sentence "The file …". */
export function limitExceeded(problem: string): Problem {
  return new Problem("too_large", `The file ${problem}. Edit it by hand; install --print shows the entry.`);
}

export function splice(text: string, from: number, to: number, insert = ""): string {
  return text.slice(0, from) + insert + text.slice(to);
}

/** Gives `edit` a text that ends in a line break, and removes that break again if the original had none. */
export function editWholeLines(text: string, edit: (text: string, eol: string) => string): string {
  const eol = /\r?\n/.exec(text)?.[0] ?? "\n";
  if (text === "" || text.endsWith("\n")) return edit(text, eol);
  return edit(text + eol, eol).replace(/\r?\n$/, "");
}
