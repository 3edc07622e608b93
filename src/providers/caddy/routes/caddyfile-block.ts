import { OWN_COMMENTS } from "../caddyfile/edits/directives.ts";
import { findSiteBody } from "../caddyfile/edits/find-site.ts";
import { removeDirectives } from "../caddyfile/edits/statements.ts";
import { fileAt } from "../caddyfile/syntax/caddyfile.ts";
import { type Caddyfile, childrenOf, flatten, nameOf, type Statement } from "../caddyfile/syntax/types.ts";
import type { Site } from "../config/sites.ts";

const ADDRESS_MATCHER = /^(remote_ip|client_ip)$/;

/** Caddy makes a route of each matcher in a server's only site, if that has no name. One `handle` keeps it whole. */
export const ONE_ROUTE = `handle { ${OWN_COMMENTS.oneRoute}`;

export function startsWith(caddyfile: Caddyfile, { file, start }: Statement, text: string): boolean {
  return fileAt(caddyfile, file).text.startsWith(text, start);
}

/** A site's block in one version of a Caddyfile. Every edit needs a new one. */
export class SiteText {
  readonly body: Statement;
  /** The site's statements first, then those of the wildcard around it, whose matchers it may use. */
  private readonly scope: Statement[];

  constructor(
    readonly caddyfile: Caddyfile,
    readonly site: Site,
  ) {
    const block = findSiteBody(caddyfile, site);
    this.body = childrenOf(block).find((child) => startsWith(caddyfile, child, ONE_ROUTE)) ?? block;
    const outermost = caddyfile.statements.filter((statement) => flatten([statement]).includes(this.body));
    this.scope = [...new Set(flatten([this.body, ...outermost]))];
  }

  in(caddyfile: Caddyfile): SiteText {
    return new SiteText(caddyfile, this.site);
  }

  /** The directives that no path or other host name keeps a request from, in the site's block and those inside it. */
  directives(parent = this.body): Statement[] {
    return childrenOf(parent).flatMap((child) => [
      child,
      ...(this.isOpen(child) ? this.directives(child) : []),
    ]);
  }

  /** Whether a statement is a `handle` or `route` that all the requests of the site's allowed visitors enter. */
  isOpen(statement: Statement): boolean {
    if (!/^(handle|route)$/.test(nameOf(statement))) return false;
    const isPassed = ([kind = "", ...values]: string[]) =>
      ADDRESS_MATCHER.test(kind) || (kind === "host" && values.includes(this.site.name));
    return this.testsOf(statement).every(isPassed);
  }

  definitionOf(statement: Statement): Statement | undefined {
    const matcher = matcherOf(statement);
    return matcher?.startsWith("@") ? this.scope.find((each) => nameOf(each) === matcher) : undefined;
  }

  /** The words of each line of a directive's matcher, such as `[["path", "/api/*"]]`. Empty without a matcher. */
  testsOf(statement: Statement): string[][] {
    const matcher = matcherOf(statement);
    if (matcher?.startsWith("/")) return [["path", matcher]];
    const wordsOn = (line: Statement) =>
      flatten([line]).flatMap(({ tokens }) => tokens.map(({ text }) => text));
    const definition = this.definitionOf(statement);
    if (!definition) return [];
    return definition.tokens.length > 1
      ? [wordsOn(definition).slice(1)]
      : childrenOf(definition).map(wordsOn);
  }

  /** Whether a directive's matcher is `not remote_ip ...` or `not client_ip ...`, and nothing else. */
  isForOtherAddresses(statement: Statement): boolean {
    const [[first, kind = "", ...values] = [], ...others] = this.testsOf(statement);
    const hasOtherTest = values.some((word) => /^(path|host|method|header|query)/.test(word));
    return first === "not" && ADDRESS_MATCHER.test(kind) && !hasOtherTest && others.length === 0;
  }

  /** A matcher name that the block does not use yet. */
  unusedMatcher(name: string): string {
    const used = new Set(this.scope.map(nameOf));
    let free = `@${name}`;
    for (let number = 2; used.has(free); number++) free = `@${name}${number}`;
    return free;
  }

  /** Removes directives, and the matchers that nothing else uses. */
  without(statements: Statement[]): SiteText {
    const removed = new Set(flatten(statements));
    const isUnused = (definition: Statement) => {
      const holder = this.scope.find((each) => childrenOf(each).includes(definition));
      return flatten(holder ? childrenOf(holder) : []).every(
        (each) => removed.has(each) || matcherOf(each) !== nameOf(definition),
      );
    };
    const definitions = statements
      .flatMap((statement) => this.definitionOf(statement) ?? [])
      .filter(isUnused);
    return this.in(removeDirectives(this.caddyfile, [...new Set([...definitions, ...statements])]));
  }
}

/** A directive's matcher token. `*` counts as none, and so does the target of `redir /new`. */
export function matcherOf(statement: Statement): string | undefined {
  const [, first, second] = statement.tokens;
  const isTarget = /^(redir|rewrite|try_files)$/.test(nameOf(statement)) && second === undefined;
  return first && /^[/@]/.test(first.text) && !isTarget ? first.text : undefined;
}

/** Finds a statement again after an edit that changed nothing above its first line. */
export function findAgain({ body }: SiteText, { file, start }: Statement): Statement {
  return flatten([body]).find((each) => each.file === file && each.start === start) ?? body;
}
