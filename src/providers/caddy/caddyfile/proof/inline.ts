import { countLineBreaks } from "../syntax/lexer.ts";
import {
  type Caddyfile,
  childrenOf,
  flatten,
  nameOf,
  type Position,
  type Statement,
  type Token,
} from "../syntax/types.ts";
import { HIDE_MARKER } from "./hidden-files.ts";

/** A Caddyfile as one text without imports, which Caddy would look for in its own working folder. */
export interface Inlined {
  text: string;
  /** Where each line of the text comes from. */
  origins: Position[];
  fileSets: string[][];
}

/** Tokens that share a line in their file share one here, so that Caddy judges the layout as it would on a reload. */
export function inlineImports({ statements }: Caddyfile): Inlined {
  const parts: string[] = [];
  const origins: Position[] = [];
  const fileSets: string[][] = [];
  const write = (token: Token, startsLine = token.startsLine) => {
    // After `<<`, a space keeps a plain token from starting a heredoc, and only a blank line ends an empty heredoc's line.
    const lineBreak = parts.at(-1)?.startsWith("<<") ? " \n\n" : "\n";
    const separator = startsLine || parts.length === 0 ? lineBreak : " ";
    for (let line = countLineBreaks(separator); line > 0; line--) origins.push(token);
    parts.push(separator, token.raw);
    for (let line = 1; line <= countLineBreaks(token.raw); line++)
      origins.push({ ...token, line: token.line + line });
  };

  const writeAll = (siblings: Statement[], parent?: Statement) =>
    siblings.forEach((statement, index) => {
      const isImportEdge = statement.via !== (siblings[index - 1] ?? parent)?.via;
      const { tokens, block } =
        nameOf(statement) === "file_server" ? marked(statement, fileSets.length - 1) : statement;
      [...tokens, ...(block?.open ? [block.open] : [])].forEach((token, at) => {
        write(token, token.startsLine || (at === 0 && (isImportEdge || token.start !== statement.start)));
      });
      writeAll(block?.statements ?? [], statement);
      if (block?.close) write(block.close);
    });

  for (const statement of statements) {
    fileSets.push([...new Set(flatten(childrenOf(statement)).map(({ file }) => file))]);
    writeAll([statement]);
  }
  return { text: `${parts.slice(1).join("")} \n`, origins, fileSets };
}

/** Adds the marker to the last `hide` of a `file_server`, because a later `hide` replaces an earlier one. */
function marked(server: Statement, number: number): Statement {
  const token = (text: string, startsLine: boolean): Token => {
    const { file, line, start, end } = server;
    return { file, line, start, end, text, raw: text, quoted: false, startsLine };
  };
  const options = childrenOf(server);
  const hide = options.findLast((option) => nameOf(option) === "hide");
  const tokens = [...(hide?.tokens ?? [token("hide", true)]), token(`${HIDE_MARKER}${number}`, false)];
  const statements = [
    ...options.filter((option) => option !== hide),
    { ...(hide ?? server), tokens, block: undefined },
  ];
  return {
    ...server,
    block: { open: token("{", false), close: token("}", true), ...server.block, statements },
  };
}
