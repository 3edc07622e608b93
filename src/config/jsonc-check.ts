import { type ParseErrorCode, visit } from "jsonc-parser";

export const JSONC = { allowTrailingComma: true, allowEmptyContent: true };

/** The nesting limit for every config and client file, in any format. */
export const MAX_DEPTH = 64;
export const TOO_DEEP = `is nested more than ${MAX_DEPTH} levels deep`;
/** Each value takes a few hundred bytes of memory while a file is edited. */
const MAX_VALUES = 500_000;

type JsoncError = { offset: number; error: ParseErrorCode } | { offset: number; limit: string };

/**
 * Finds the first syntax error or exceeded limit, and stops there: the parser is recursive, and deep nesting would
 * overflow the stack.
 */
export function findJsoncError(text: string): JsoncError | undefined {
  let found: JsoncError | undefined;
  let [depth, values] = [0, 0];
  const stop = (jsoncError: JsoncError) => {
    found = jsoncError;
    throw new Error("The parser can be stopped only by throwing");
  };
  const count = (offset: number) => {
    if (++values > MAX_VALUES) stop({ offset, limit: "has more than 500,000 values" });
  };
  const enter = (offset: number) => {
    if (++depth > MAX_DEPTH) stop({ offset, limit: TOO_DEEP });
    count(offset);
  };
  const leave = () => {
    depth--;
  };
  try {
    visit(
      text,
      {
        onObjectBegin: enter,
        onArrayBegin: enter,
        onObjectEnd: leave,
        onArrayEnd: leave,
        onLiteralValue: (_, offset) => count(offset),
        onError: (error, offset) => stop({ offset, error }),
      },
      JSONC,
    );
  } catch (error) {
    if (!found) throw error;
  }
  return found;
}

export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = 0; at < offset; at++) {
    if (text[at] === "\n" || (text[at] === "\r" && text[at + 1] !== "\n")) line++;
  }
  return line;
}
