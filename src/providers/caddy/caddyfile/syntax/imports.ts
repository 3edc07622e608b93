import { posix } from "node:path";
import { fillArguments } from "./arguments.ts";
import { MAX_DEPTH } from "./parser.ts";
import {
  childrenOf,
  keyOf,
  nameOf,
  problemAt,
  type SourceFile,
  type Statement,
  type Token,
} from "./types.ts";

/** Snippets that import each other twice grow exponentially, so the result has limits of its own. */
const MAX_TOKENS = 600_000;
const MAX_CHARACTERS = 8 * 1024 * 1024;
const MAX_PATH_LENGTH = 1024;

/** Yields each `import` of files with its absolute pattern, and is given those files. */
export type Expansion<Result> = Generator<{ pattern: string; statement: Statement }, Result, SourceFile[]>;

interface Scope {
  via?: Statement;
  /** What `via` passes in: its arguments, and the statements for `{block}` and each `{blocks.key}`. */
  passed?: { args: Token[]; blocks: Map<string, Statement[]>; from: Scope };
  /** The snippets and files that are being imported, outermost first. */
  trail: string[];
  isTopLevel: boolean;
  depth: number;
}

/** Replaces every `import` by its snippet or files, as Caddy does while it parses. */
export function* expandImports(
  main: SourceFile,
): Expansion<{ statements: Statement[]; shared: Set<string> }> {
  const expander = new Expander();
  const statements = yield* expander.expand(main.statements, {
    trail: [main.path],
    isTopLevel: true,
    depth: 0,
  });
  return { statements: withBareSite(statements), shared: expander.shared };
}

class Expander {
  readonly shared = new Set<string>();
  private readonly seen = new Set<string>();
  private readonly snippets = new Map<string, Statement[]>();
  private readonly size = { tokens: 0, characters: 0 };

  *expand(statements: Statement[], scope: Scope): Expansion<Statement[]> {
    const expanded: Statement[][] = [];
    for (const statement of statements) expanded.push(yield* this.expandOne(statement, scope));
    return expanded.flat();
  }

  private *expandOne(source: Statement, scope: Scope): Expansion<Statement[]> {
    const { via, passed, isTopLevel, depth } = scope;
    if (depth > MAX_DEPTH) throw problemAt(source, `blocks and imports are nested over ${MAX_DEPTH} deep.`);
    const snippet = isTopLevel && source.tokens.length === 1 && /^\((.*)\)$/s.exec(nameOf(source))?.[1];
    if (snippet && source.block) {
      if (this.snippets.has(snippet)) throw problemAt(source, "a snippet of this name exists. Rename one.");
      this.snippets.set(snippet, source.block.statements);
      return [];
    }
    const blockFor = (text: string) =>
      passed?.blocks.get(text) ?? (passed && text.startsWith("{blocks.") ? [] : undefined);
    const lines = source.tokens.length === 1 ? blockFor(nameOf(source)) : undefined;
    if (passed && lines) {
      this.count(source);
      return yield* this.expand(lines, { ...passed.from, isTopLevel, depth: depth + 1 });
    }

    const tokens = source.tokens.flatMap((token) => {
      const inLine = blockFor(token.text)?.flatMap((line) =>
        line.tokens.map((each) => ({ ...each, startsLine: false })),
      );
      const filled = inLine ?? (passed ? fillArguments(token, passed.args) : [token]);
      this.charge(source, filled);
      return filled;
    });
    const statement = { ...source, tokens, via };
    this.count(source);
    if (nameOf(statement) === "import") return yield* this.expandImport(statement, scope);
    if (!source.block) return tokens.length > 0 ? [statement] : [];
    const statements = yield* this.expand(source.block.statements, {
      ...scope,
      isTopLevel: false,
      depth: depth + 1,
    });
    return [{ ...statement, block: { ...source.block, statements } }];
  }

  private *expandImport(statement: Statement, scope: Scope): Expansion<Statement[]> {
    const name = statement.tokens[1]?.text;
    if (!name) throw problemAt(statement, "this import names no snippet or file. Add one.");
    const snippet = this.snippets.get(name);
    const sources = snippet
      ? [{ path: `(${name})`, statements: snippet }]
      : yield { pattern: patternOf(statement, name), statement };

    this.size.tokens += childrenOf(statement).length;
    const passed = { args: statement.tokens.slice(2), blocks: blocksOf(statement), from: scope };
    const inner = { ...scope, via: statement, passed, depth: scope.depth + 1 };
    const expanded: Statement[][] = [];
    for (const { path, statements } of sources) {
      if (scope.trail.includes(path))
        throw problemAt(statement, `${path} imports itself. Remove one import.`);
      this.charge(statement, []);
      expanded.push(yield* this.expand(statements, { ...inner, trail: [...scope.trail, path] }));
    }
    return expanded.flat();
  }

  private count(source: Statement): void {
    const key = keyOf(source);
    (this.seen.has(key) ? this.shared : this.seen).add(key);
    this.charge(source, []);
  }

  private charge(source: Statement, tokens: Token[]): void {
    this.size.tokens += tokens.length || 1;
    for (const { raw } of tokens) this.size.characters += raw.length;
    if (this.size.tokens > MAX_TOKENS || this.size.characters > MAX_CHARACTERS)
      throw problemAt(source, "with its imports, the Caddyfile is over 8 MiB or 600,000 tokens.");
  }
}

function patternOf(statement: Statement, name: string): string {
  if (name.includes("{$"))
    throw problemAt(statement, "this import takes its path from Caddy's environment. Write the path out.");
  if (name.length > MAX_PATH_LENGTH || /\p{Cc}/u.test(name))
    throw problemAt(statement, "this import names no snippet, and is not a valid path.");
  if (name.split("*").length > 2 || name.split("?").length > 2 || (name.includes("[") && name.includes("]")))
    throw problemAt(statement, 'Caddy takes only a path with at most one "*" and one "?" in an import.');
  return posix.resolve(posix.dirname(statement.file), name);
}

function blocksOf(statement: Statement): Map<string, Statement[]> {
  const named = childrenOf(statement).map((entry): [string, Statement[]] => [
    `{blocks.${nameOf(entry)}}`,
    entry.block?.statements ?? [{ ...entry, tokens: entry.tokens.slice(1) }],
  ]);
  return new Map([["{block}", childrenOf(statement)], ...named]);
}

/** A site without braces takes all the statements that follow it. */
function withBareSite(statements: Statement[]): Statement[] {
  const index = statements.findIndex((each, at) => !each.block && !isPlaceForSites(each, statements[at + 1]));
  const site = statements[index];
  if (!site) return statements;
  return [...statements.slice(0, index), { ...site, block: { statements: statements.slice(index + 1) } }];
}

/** Images such as FrankenPHP's have a line `{$EXTRA_CONFIG}` between their sites, which is not an address. */
function isPlaceForSites({ tokens }: Statement, next: Statement | undefined): boolean {
  const isVariable = tokens.length === 1 && /^\{\$[^}]*\}$/.test(tokens[0]?.text ?? "");
  return isVariable && (!next || /[.:{]|^localhost/.test(nameOf(next)));
}
