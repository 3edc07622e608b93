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

/** Yields each `import` of files with its absolute pattern, and is given those files. */
export type Expansion<Result> = Generator<{ pattern: string; statement: Statement }, Result, SourceFile[]>;

interface Scope {
  via?: Statement;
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
    const { via, isTopLevel, depth } = scope;
    if (depth > MAX_DEPTH) throw problemAt(source, `blocks and imports are nested over ${MAX_DEPTH} deep.`);
    const snippet = isTopLevel && source.tokens.length === 1 && /^\((.*)\)$/s.exec(nameOf(source))?.[1];
    if (snippet && source.block) {
      if (this.snippets.has(snippet)) throw problemAt(source, "a snippet of this name exists. Rename one.");
      this.snippets.set(snippet, source.block.statements);
      return [];
    }
    const passed = via && source.tokens.length === 1 ? passedBlock(via, nameOf(source)) : undefined;
    if (passed) {
      this.count(source);
      return yield* this.expand(passed, {
        ...scope,
        via: via?.via,
        trail: scope.trail.slice(0, -1),
        depth: depth + 1,
      });
    }

    const args = via?.tokens.slice(2) ?? [];
    const tokens = source.tokens.flatMap((token) => {
      const filled = via ? (passedTokens(via, token.text) ?? fillArguments(token, args)) : [token];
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

    const expanded: Statement[][] = [];
    for (const { path, statements } of sources) {
      if (scope.trail.includes(path))
        throw problemAt(statement, `${path} imports itself. Remove one import.`);
      const trail = [...scope.trail, path];
      expanded.push(
        yield* this.expand(statements, { ...scope, via: statement, trail, depth: scope.depth + 1 }),
      );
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
  if (/\*.*\*|\?.*\?|\[.*\]/s.test(name.slice(0, 4096)) || name.length > 4096 || name.includes("\0"))
    throw problemAt(statement, 'Caddy takes only a path with at most one "*" and one "?" in an import.');
  return posix.resolve(posix.dirname(statement.file), name);
}

/** The statements that `{block}` or `{blocks.key}` stand for, on a line of their own. */
function passedBlock(via: Statement, text: string): Statement[] | undefined {
  if (text === "{block}") return childrenOf(via);
  if (!text.startsWith("{blocks.")) return undefined;
  const entry = childrenOf(via).findLast((child) => text === `{blocks.${nameOf(child)}}`);
  if (!entry) return [];
  return entry.block ? entry.block.statements : [{ ...entry, tokens: entry.tokens.slice(1) }];
}

/** The tokens that `{block}` or `{blocks.key}` stand for, as an argument. */
function passedTokens(via: Statement, text: string): Token[] | undefined {
  return passedBlock(via, text)?.flatMap(({ tokens }) =>
    tokens.map((token) => ({ ...token, startsLine: false })),
  );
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
