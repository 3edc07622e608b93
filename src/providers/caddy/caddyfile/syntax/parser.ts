import { Problem } from "../../../../core/problem.ts";
import { tokenize } from "./lexer.ts";
import { nameOf, problemAt, type SourceFile, type Statement, type Token } from "./types.ts";

export const MAX_DEPTH = 50;

/** Finds a file's statements. Caddy alone judges what they mean. */
export function parseFile(path: string, bytes: Buffer): SourceFile {
  const text = bytes.toString("latin1");
  if (/^(\xff\xfe|\xfe\xff)/.test(text) || text.slice(0, 2).includes("\0"))
    throw new Problem(
      "unsupported",
      `${path} is saved as UTF-16, which Caddy cannot read. Save it as UTF-8.`,
    );
  if (text.trimEnd().includes("\r") && !text.includes("\n")) {
    const message = `${path} ends its lines with CR alone, which Caddy ignores. Save it with LF or CRLF.`;
    throw new Problem("unsupported", message);
  }
  return { path, bytes, text, statements: parseTokens(tokenize(path, text)) };
}

function parseTokens(tokens: Token[]): Statement[] {
  const top: Statement[] = [];
  const open: Statement[] = [];
  for (const token of tokens) {
    const brace = token.quoted ? undefined : token.text;
    if (brace === "}") {
      const closed = open.pop();
      if (!closed?.block) throw problemAt(token, 'this "}" closes no block. Remove it, or add its "{".');
      closed.block.close = token;
      closed.end = token.end;
      continue;
    }
    const siblings = open.at(-1)?.block?.statements ?? top;
    let statement = siblings.at(-1);
    if (!statement || !continues(statement, token, open.length === 0)) {
      statement = { file: token.file, line: token.line, start: token.start, end: token.end, tokens: [] };
      siblings.push(statement);
    }
    statement.end = token.end;
    if (brace === "{") {
      statement.block = { open: token, statements: [] };
      if (open.push(statement) > MAX_DEPTH)
        throw problemAt(token, `blocks are nested over ${MAX_DEPTH} deep.`);
    } else statement.tokens.push(token);
  }
  const unclosed = open.at(-1);
  if (unclosed) throw problemAt(unclosed, 'this block is never closed. Add its "}".');
  return top;
}

/** A site's addresses go on after a comma, and its brace may be on the next line. */
function continues(statement: Statement, token: Token, isTopLevel: boolean): boolean {
  if (statement.block) return false;
  if (!token.startsLine) return true;
  if (!isTopLevel || nameOf(statement) === "import") return false;
  return (token.text === "{" && !token.quoted) || statement.tokens.at(-1)?.text.endsWith(",") === true;
}
