import { problemAt, type Token } from "./types.ts";

export const BOM = "\xef\xbb\xbf";

/** One character of Unicode's white space, as UTF-8 bytes. */
const SPACE =
  /[\t-\r ]|\xc2[\x85\xa0]|\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80/y;
const HEREDOC_MARKER = /^[\w-]{1,255}$/;

/** Splits a file into the tokens that Caddy finds in it. `text` has one character for each byte. */
export function tokenize(file: string, text: string): Token[] {
  return new Lexer(file, text).readAll();
}

function decode(bytes: string): string {
  return /[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, "latin1").toString() : bytes;
}

export function countLineBreaks(text: string): number {
  return text.split("\n").length - 1;
}

class Lexer {
  private at: number;
  /** The offset of a backslash that has not been applied yet. */
  private escape: number | undefined;
  /** Caddy's line number, which leaves out escaped line breaks until the next plain one. */
  private caddyLine = 1;
  private escapedBreaks = 0;
  private counted = { offset: 0, line: 1 };
  /** The end of each `{$VARIABLE}`, by its start. */
  private readonly variables = new Map<number, number>();

  constructor(
    private readonly file: string,
    private readonly text: string,
  ) {
    this.at = text.startsWith(BOM) ? BOM.length : 0;
  }

  readAll(): Token[] {
    this.findVariables();
    const tokens: Token[] = [];
    let previousLine = 0;
    while (this.skipToToken()) {
      const { caddyLine } = this;
      const start = this.escape ?? this.at;
      const first = this.text.charAt(this.at);
      const { value, end, quoted, lines } =
        first === '"' || first === "`" ? this.readQuoted(first) : this.readBare();
      tokens.push({
        file: this.file,
        line: this.lineAt(start),
        start,
        end,
        text: decode(value),
        raw: decode(this.text.slice(start, end)),
        quoted,
        startsLine: previousLine < caddyLine,
      });
      previousLine = caddyLine + lines;
    }
    return tokens;
  }

  /** Caddy replaces variables before it looks for tokens, so one may hold spaces, and counts even in a comment. */
  private findVariables(): void {
    for (let start = this.text.indexOf("{$"); start >= 0; ) {
      const end = this.text.indexOf("}", start) + 1;
      if (end === 0) return;
      if (this.text.slice(start, end).includes("\n"))
        throw this.problem(start, 'a variable that starts with "{$" does not end on its line. Add the "}".');
      this.variables.set(start, end);
      start = this.text.indexOf("{$", end);
    }
  }

  /** Returns false at the end of the file. */
  private skipToToken(): boolean {
    while (this.at < this.text.length) {
      const character = this.text[this.at];
      if (character === "\\" && this.escape === undefined) this.escape = this.at++;
      else if (character === "#") this.skipComment();
      else if (!this.skipSpace()) return true;
    }
    return false;
  }

  /** In Caddy, a backslash anywhere in a comment escapes the line break after it. */
  private skipComment(): void {
    for (; this.at < this.text.length && this.text[this.at] !== "\n"; this.at++) {
      if (this.text[this.at] === "\\") this.escape = this.at;
    }
  }

  private skipSpace(): boolean {
    SPACE.lastIndex = this.at;
    if (!SPACE.test(this.text)) return false;
    if (this.text[this.at] === "\n") {
      if (this.escape === undefined) this.endLine();
      else this.escapedBreaks++;
      this.escape = undefined;
    }
    this.at = SPACE.lastIndex;
    return true;
  }

  private endLine(): void {
    this.caddyLine += 1 + this.escapedBreaks;
    this.escapedBreaks = 0;
  }

  /** Takes one byte, or a whole variable. */
  private take(): string {
    const start = this.at;
    this.at = this.variables.get(start) ?? start + 1;
    return this.text.slice(start, this.at);
  }

  private readQuoted(quote: string) {
    const start = this.at++;
    let escaped = this.escape !== undefined && quote === '"';
    this.escape = undefined;
    let value = "";
    while (this.at < this.text.length) {
      const part = this.take();
      if (part === quote && !escaped)
        return { value, end: this.at, quoted: true, lines: countLineBreaks(value) };
      if (part === "\n") this.endLine();
      if (escaped) value += part === '"' ? part : `\\${part}`;
      else if (part !== "\\" || quote === "`") value += part;
      escaped = !escaped && part === "\\" && quote === '"';
    }
    throw this.problem(start, `the quote ${quote} is never closed. Close it.`);
  }

  private readBare() {
    let value = "";
    let end = this.at;
    let mayBeHeredoc = true;
    while (this.at < this.text.length) {
      if (value.length === 2 && value === "<<" && mayBeHeredoc) return this.readHeredoc(end);
      const character = this.text[this.at];
      if (character === "\r") this.at++;
      else if (character === "\\" && this.escape === undefined) this.escape = this.at++;
      else if (this.skipSpace()) break;
      else {
        if (this.escape !== undefined && character === "<") mayBeHeredoc = false;
        else if (this.escape !== undefined) value += "\\";
        this.escape = undefined;
        value += this.take();
        end = this.at;
      }
    }
    this.escape = undefined;
    return { value, end, quoted: false, lines: 0 };
  }

  /** Reads on from `<<`. If a space comes before the line ends, the token is an ordinary one. */
  private readHeredoc(start: number) {
    while (this.at < this.text.length && !" \n".includes(this.text.charAt(this.at))) this.at++;
    const marker = this.text.slice(start, this.at).replaceAll("\r", "");
    if (this.text[this.at] !== "\n") return { value: `<<${marker}`, end: this.at, quoted: false, lines: 0 };
    if (!HEREDOC_MARKER.test(marker))
      throw this.problem(start, 'a heredoc needs a marker of letters, digits, "-" and "_", such as <<END.');

    const closing = this.text.indexOf(marker, this.at);
    if (closing < 0) throw this.problem(start, "the heredoc is never closed. Repeat its marker at its end.");
    const lines = this.text.slice(this.at + 1, closing).split("\n");
    this.caddyLine += this.escapedBreaks + lines.length;
    this.escapedBreaks = 0;
    this.at = closing + marker.length;
    const indentation = lines.pop()?.length;
    const value = lines.map((line) => line.slice(indentation).replaceAll("\r", "")).join("\n");
    return { value, end: this.at, quoted: true, lines: countLineBreaks(value) + 2 };
  }

  /** Counts on from the last offset asked for, which keeps lexing linear. */
  private lineAt(offset: number): number {
    for (; this.counted.offset < offset; this.counted.offset++) {
      if (this.text[this.counted.offset] === "\n") this.counted.line++;
    }
    return this.counted.line;
  }

  private problem(offset: number, cause: string) {
    return problemAt({ file: this.file, line: this.lineAt(offset) }, cause);
  }
}
