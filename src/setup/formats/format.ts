/** Edits one kind of file in place, so that comments and layout stay. Texts come without a byte-order mark. */
export interface Format {
  name: string;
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

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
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
