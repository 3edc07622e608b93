import { problemAt, type Token } from "./types.ts";

export const VARIABLE = /\{\$[^{}]+\}/g;

const ARGUMENT = /\{args(\.\d+|\[\d+\])\}/;
const ARGUMENT_RANGE = /^\{args\[(\d*):(\d*)\]\}$/;
const MAX_TOKEN_LENGTH = 1024 * 1024;

/** Puts the arguments of an `import` in place of `{args.0}`, `{args[0]}` and `{args[1:]}`. */
export function fillArguments(token: Token, args: Token[]): Token[] {
  if (!token.text.includes("{args")) return [token];
  const range = ARGUMENT_RANGE.exec(token.text);
  if (range) {
    const [from, to] = [Number(range[1]), range[2] ? Number(range[2]) : args.length];
    if (from > to || to > args.length) return [token];
    return args
      .slice(from, to)
      .map((arg, index) => ({ ...joinPieces(token, [arg]), startsLine: token.startsLine && index === 0 }));
  }
  const pieces = token.text
    .split(ARGUMENT)
    .map((part, index) => (index % 2 === 0 ? part : (args[Number(/\d+/.exec(part))] ?? `{args${part}}`)));
  return [pieces.every((piece) => typeof piece === "string") ? token : joinPieces(token, pieces)];
}

function joinPieces(token: Token, pieces: (string | Token)[]): Token {
  const parts = pieces.map((piece) => (typeof piece === "string" ? piece : piece.text));
  if (parts.reduce((length, part) => length + part.length, 0) > MAX_TOKEN_LENGTH)
    throw problemAt(token, "with the arguments of its import, a value is over 1 MiB long.");
  const text = parts.join("");
  return { ...token, text, raw: quoteLike(token, text), pieces };
}

function quoteLike(token: Token, text: string): string {
  if (!token.quoted && !/^$|^([#"`{}]$|[#"`]|<<)|[\s\\]/.test(text.replace(VARIABLE, "x"))) return text;
  const needsBackticks = token.raw.startsWith("`") || /["\\]/.test(text);
  return needsBackticks && !text.includes("`") ? `\`${text}\`` : `"${text.replaceAll('"', '\\"')}"`;
}

/** The arguments that would make a token with `pieces` read `text`. Undefined if its fixed parts rule that out. */
export function solvePieces(pieces: (string | Token)[], text: string): Map<Token, string> | undefined {
  const values = new Map<Token, string>();
  let rest = text;
  for (const [index, piece] of pieces.entries()) {
    if (typeof piece === "string") {
      if (!rest.startsWith(piece)) return undefined;
      rest = rest.slice(piece.length);
      continue;
    }
    const next = pieces[index + 1];
    const length = typeof next === "string" && next !== "" ? rest.lastIndexOf(next) : rest.length;
    if (length <= 0) return undefined;
    values.set(piece, rest.slice(0, length));
    rest = rest.slice(length);
  }
  return rest === "" ? values : undefined;
}
