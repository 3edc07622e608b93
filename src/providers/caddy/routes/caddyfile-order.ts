import { MAINTENANCE_MATCHER } from "../../../provider-kit/caddy/protections.ts";
import { ANY_HOST } from "../../../provider-kit/caddy/routes.ts";
import { OWN_COMMENTS } from "../caddyfile/edits/directives.ts";
import {
  applySplices,
  indentationOf,
  indentationUnit,
  insertLines,
  lineEndingAt,
  linesOf,
  nextLineStart,
  type Splice,
} from "../caddyfile/edits/splices.ts";
import { requireUnshared } from "../caddyfile/edits/statements.ts";
import { fileAt } from "../caddyfile/syntax/caddyfile.ts";
import { type Caddyfile, childrenOf, flatten, nameOf, type Statement } from "../caddyfile/syntax/types.ts";
import { matcherOf, ONE_ROUTE, type SiteText, startsWith } from "./caddyfile-block.ts";

// Caddy sorts a block's directives by their kind: `redir`, rewrites, logins, `handle`, then `respond` and proxies.
// The only way to run one of them after a later kind is to put it in a `handle` block, which is called a wrapper here.

const WRAPPER = `handle { ${OWN_COMMENTS.wrapper}`;

/** The directives that make no handler, and that a `handle` block cannot hold. */
const SITE_SETTINGS = /^(tls|log|bind|handle_errors)$/;
const REWRITES = /^(method|rewrite|uri|try_files)$/;
export const BASIC_AUTH = /^basic_?auth$/;

/** Caddy's order of directives. `plugin` stands for any other, which usually is middleware. */
const ORDER =
  `tracing map vars fs root log_append skip_log log_skip log_name header request_body redir method rewrite uri
  try_files basicauth basic_auth forward_auth request_header encode push intercept templates plugin invoke handle route
  abort error respond metrics reverse_proxy php_fastcgi file_server acme_server`.split(/\s+/);

/** Matchers and settings make no handler, and rank last. */
function rankOf(statement: Statement): number {
  const name = nameOf(statement).replace("handle_path", "handle");
  if (name.startsWith("@") || SITE_SETTINGS.test(name)) return ORDER.length;
  return ORDER.indexOf(ORDER.includes(name) ? name : "plugin");
}

export function precedesHandles(statement: Statement): boolean {
  return rankOf(statement) < ORDER.indexOf("handle");
}

/** The directive that Caddy runs first among those that answer, refuse or rewrite a request. */
export function firstToDecide(statements: Statement[]): Statement | undefined {
  const decides = (line: Statement) =>
    isRewrite(line) ||
    !precedesHandles(line) ||
    /^(redir|basic_?auth|forward_auth|invoke)$/.test(nameOf(line));
  return statements.filter(decides).sort((one, other) => rankOf(one) - rankOf(other))[0];
}

export function isRewrite(statement: Statement): boolean {
  return REWRITES.test(nameOf(statement));
}

export function isMaintenanceBlock(block: SiteText, statement: Statement): boolean {
  return block
    .testsOf(statement)
    .some(([kind, name]) => kind === "path_regexp" && name === MAINTENANCE_MATCHER.name);
}

/** Whether a statement is the `handle` block of an allow-list or of a maintenance page. */
export function isGuardBlock(block: SiteText, statement: Statement): boolean {
  const isGuard = block.isForOtherAddresses(statement) || isMaintenanceBlock(block, statement);
  return nameOf(statement) === "handle" && isGuard;
}

/** Whether Caddy would run `other` before `rule` if both were in one block, although the rule has to be first. */
export function overtakes(block: SiteText, other: Statement, rule: Statement): boolean {
  const name = nameOf(other);
  if (isGuardBlock(block, rule))
    return name === "redir" || isRewrite(other) || name === "forward_auth" || BASIC_AUTH.test(name);
  return BASIC_AUTH.test(nameOf(rule)) && (name === "redir" || isRewrite(other));
}

export function isWrapper(caddyfile: Caddyfile, statement: Statement): boolean {
  return startsWith(caddyfile, statement, WRAPPER);
}

/** The lines of `parent` that a wrapper has to hold, if `stays` is to run first. An `import` moves only as a whole. */
export function linesToWrap(parent: Statement, stays: (statement: Statement) => boolean): Statement[] {
  const children = childrenOf(parent);
  const writtenFor = (child: Statement): Statement =>
    child.via && child.via !== parent.via ? writtenFor(child.via) : child;
  const isSetting = (child: Statement) => SITE_SETTINGS.test(nameOf(child));
  // An import with `tls` or `log` cannot move, so the directives that run before its handlers stay too.
  const pinned = new Set(children.filter(isSetting).map(writtenFor));
  const pinnedHandlers = children.filter((child) => pinned.has(writtenFor(child)) && precedesHandles(child));
  const runsFirst = (child: Statement) =>
    rankOf(child) < ORDER.indexOf("redir") && pinnedHandlers.some((other) => rankOf(child) <= rankOf(other));
  const staying = children.filter((child) => isSetting(child) || stays(child) || runsFirst(child));
  const matchers = new Set(flatten(staying).map(matcherOf));
  const kept = new Set(
    children.filter((child) => staying.includes(child) || matchers.has(nameOf(child))).map(writtenFor),
  );
  return [...new Set(children.map(writtenFor))].filter((line) => !kept.has(line));
}

/** Moves the directives of `parent` into a wrapper, with their comments. Lines between them that stay go above it. */
export function wrap(
  block: SiteText,
  parent: Statement,
  stays: (statement: Statement) => boolean,
  firstLine = WRAPPER,
): SiteText {
  const { caddyfile } = block;
  const moved = linesToWrap(parent, stays);
  const [first, last] = [moved[0], moved.at(-1)];
  if (!first || !last) return block;
  requireUnshared(caddyfile, parent);
  const { file } = parent;
  const { text, statements } = fileAt(caddyfile, file);
  const [start, end] = [linesOf(caddyfile, first).start, linesOf(caddyfile, last).end];

  const written = flatten(statements).find((each) => each.start === parent.start) ?? parent;
  const between = childrenOf(written)
    .filter(
      (child) =>
        child.start > start && child.start < end && !moved.some((line) => line.start === child.start),
    )
    .map((child) => linesOf(caddyfile, child));
  const indents = lineStartsIn(caddyfile, file, start, end)
    .filter((at) => !between.some((lines) => lines.start <= at && at < lines.end))
    .map((at) => ({ file, start: at, end: at, text: indentationUnit(caddyfile, file) }));
  const indentation = indentationOf(caddyfile, first);
  const opening =
    between.map((lines) => lines.text).join("") + indentation + firstLine + lineEndingAt(text, start);
  return block.in(
    applySplices(caddyfile, [
      { file, start, end: start, text: opening },
      ...between.map((lines) => ({ ...lines, text: "" })),
      ...indents,
      insertLines(caddyfile, file, end, [`${indentation}}`]),
    ]),
  );
}

/** Dissolves the wrappers that no longer affect the order, so that the block reads as it did before them. */
export function unwrapUnneeded(block: SiteText): SiteText {
  const { caddyfile } = block;
  const keepsOrder = (wrapper: Statement, siblings: Statement[]) =>
    siblings
      .filter(
        (sibling) =>
          sibling !== wrapper && nameOf(sibling) !== "encode" && rankOf(sibling) <= rankOf(wrapper),
      )
      .some((earlier) => childrenOf(wrapper).some((inner) => rankOf(inner) < rankOf(earlier)));
  const unneeded = [block.body, ...block.directives()]
    .map(childrenOf)
    .flatMap((siblings) =>
      siblings.filter((line) => isWrapper(caddyfile, line) && !keepsOrder(line, siblings)),
    )
    .at(-1);
  if (unneeded) return unwrapUnneeded(unwrap(block, unneeded));
  const isOneRouteAnyway = !childrenOf(block.body).some(matcherOf);
  return isOneRouteAnyway && startsWith(caddyfile, block.body, ONE_ROUTE) ? unwrap(block, block.body) : block;
}

/** See `ONE_ROUTE`. Every other site has a terminal route of its own. */
export function keepInOneRoute(block: SiteText): SiteText {
  const { caddyfile, site, body } = block;
  const isSplit = site.name === ANY_HOST && !site.route.terminal && !startsWith(caddyfile, body, ONE_ROUTE);
  return isSplit ? wrap(block, body, () => false, ONE_ROUTE) : block;
}

function unwrap(block: SiteText, wrapper: Statement): SiteText {
  const { caddyfile } = block;
  requireUnshared(caddyfile, wrapper);
  const { file } = wrapper;
  const { text } = fileAt(caddyfile, file);
  const unit = indentationUnit(caddyfile, file);
  const whole = linesOf(caddyfile, wrapper);
  const start = nextLineStart(text, whole.start);
  const closing = linesOf(caddyfile, wrapper.block?.close ?? wrapper);
  const cut = (from: number, to: number): Splice => ({ file, start: from, end: to, text: "" });
  const dedents = lineStartsIn(caddyfile, file, start, closing.start)
    .filter((at) => text.startsWith(unit, at))
    .map((at) => cut(at, at + unit.length));
  const lastBreak = closing.text.endsWith("\n") ? 0 : lineEndingAt(text, closing.start).length;
  const splices = [cut(whole.start, start), ...dedents, cut(closing.start - lastBreak, closing.end)];
  return block.in(applySplices(caddyfile, splices));
}

/** The starts of the lines whose indentation may change: not those that are empty, or inside a quoted value. */
export function lineStartsIn(caddyfile: Caddyfile, file: string, start: number, end: number): number[] {
  const { text, statements } = fileAt(caddyfile, file);
  const tokens = flatten(statements).flatMap((statement) =>
    statement.tokens.filter(({ raw }) => raw.includes("\n")),
  );
  const starts: number[] = [];
  for (let at = start; at < end; at = nextLineStart(text, at)) {
    const isInToken = tokens.some((token) => token.start < at && at < token.end);
    if (!isInToken && !"\r\n".includes(text.charAt(at))) starts.push(at);
  }
  return starts;
}
