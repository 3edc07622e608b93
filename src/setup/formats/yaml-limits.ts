import { CST, type Document, isScalar, Lexer, Parser, type Scalar, visit } from "yaml";
import { MAX_DEPTH, TOO_DEEP } from "../../config/jsonc-check.ts";
import { limitExceeded } from "./format.ts";

/** Limited because the parser searches the document from the start for each alias's anchor. */
const MAX_ALIASES = 1000;
/** An edit parses the file several times, and this parser is slow. Comments and white space do not count. */
const MAX_TOKENS = 50_000;
const UNCOUNTED = new Set(["comment", "space", "newline", null]);
/** Beside the collections, the parser's stack holds the document and a scalar. */
const MAX_STACK_DEPTH = MAX_DEPTH + 2;

/** Checks the token stream, because building a document is recursive and could overflow the stack. */
export function requireWithinLimits(text: string): void {
  const parser = new Parser();
  let [aliases, tokens] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    Array.from(parser.next(token));
    if (parser.stack.length > MAX_STACK_DEPTH) throw limitExceeded(TOO_DEEP);
    const type = CST.tokenType(token);
    if (!UNCOUNTED.has(type) && ++tokens > MAX_TOKENS)
      throw limitExceeded("has more than 50,000 YAML tokens");
    if (type === "alias" && ++aliases > MAX_ALIASES) throw limitExceeded("has more than 1,000 aliases");
  }
}

/** Replaces the parser's `uniqueKeys` check, which takes quadratic time. */
export function firstDuplicateKey(document: Document): Scalar | undefined {
  let duplicate: Scalar | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      const keys = items.map(({ key }) => key).filter((key) => isScalar(key));
      duplicate = keys.find(({ value }) => seen.size === seen.add(value).size);
      return duplicate ? visit.BREAK : undefined;
    },
  });
  return duplicate;
}
