import { Problem } from "../../core/problem.ts";

/** Edits one kind of file in place, so that comments and layout stay. Texts come without a byte-order mark. */
export interface Format {
  name: string;
  /** The size of the largest file that is read. */
  mostMib: number;
  /** Throws a `SyntaxFault`, or a `Problem` where there is more to say than the line. */
  parse(text: string): unknown;
  /** Makes the maps on the way. */
  set(text: string, path: string[], value: unknown): string;
  remove(text: string, path: string[]): string;
  /** The member alone, as `set` would write it. */
  print(path: string[], value: unknown): string;
}

/** Holds the line only: parsers quote the text around a fault, and a token may be in it. */
export class SyntaxFault extends Error {
  constructor(readonly line: number) {
    super(`line ${line}`);
  }
}

/** `fault` completes a sentence about the file. */
export function beyondLimit(fault: string): Problem {
  return new Problem("too_large", `It ${fault}. Edit it by hand; install --print shows the entry.`);
}

export function splice(text: string, from: number, to: number, insert = ""): string {
  return text.slice(0, from) + insert + text.slice(to);
}

/** Lets `edit` count on every line having its break, and leaves the last without one if it had none. */
export function byWholeLines(text: string, edit: (text: string, eol: string) => string): string {
  const eol = /\r?\n/.exec(text)?.[0] ?? "\n";
  if (text === "" || text.endsWith("\n")) return edit(text, eol);
  return edit(text + eol, eol).replace(/\r?\n$/, "");
}
