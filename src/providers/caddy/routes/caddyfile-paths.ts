import type { JsonObject } from "../../../core/result.ts";
import { directiveFor, rewriteDirective } from "../caddyfile/changes/handlers.ts";
import { type Directive, directive } from "../caddyfile/edits/directives.ts";
import {
  applySplices,
  indentationOf,
  indentationUnit,
  insertLines,
  lineEndingAt,
  linesOf,
  type Splice,
} from "../caddyfile/edits/splices.ts";
import { insertDirectives, type Place, requireUnshared } from "../caddyfile/edits/statements.ts";
import { fileAt } from "../caddyfile/syntax/caddyfile.ts";
import { childrenOf, flatten, nameOf, problemAt, type Statement } from "../caddyfile/syntax/types.ts";
import { findAgain, matcherOf, type SiteText } from "./caddyfile-block.ts";
import { isGuardBlock, isRewrite, lineStartsIn, wrap } from "./caddyfile-order.ts";
import { coversPrefix, isSamePrefix, mayOverlap, patternsFor } from "./paths.ts";

const HANDLES = /^handle(_path)?$/;
const REJECTIONS = /^(abort|error|respond)$/;
const ANSWERS = /^(handle|handle_path|route|reverse_proxy|php_fastcgi|file_server|respond)$/;
/** The directives that Caddy runs before any rewrite. */
const EARLY = /^(tracing|map|vars|fs|root|log_\w+|skip_log|header|request_body|redir)$/;
const LOGINS = /^(basic_?auth|forward_auth)$/;
const PROTECTIONS = /^(basic_?auth|forward_auth|header|request_header|request_body)$/;

export interface PathRoute {
  prefix: string;
  proxy: JsonObject;
  stripsPrefix: boolean;
}

export function matcherNameFor(prefix: string): string {
  return prefix.slice(1).replace(/\W+/g, "_");
}

export function handleFor({ prefix, proxy, stripsPrefix }: PathRoute, matcher: string): Directive[] {
  const strip = stripsPrefix ? [directive(["uri", "strip_prefix", prefix])] : [];
  return [
    directive([matcher, "path", ...patternsFor(prefix)]),
    directive(["handle", matcher], [...strip, directiveFor(proxy)]),
  ];
}

function patternsOn(block: SiteText, line: Statement): string[] {
  const paths = block.testsOf(line).flatMap(([kind, ...values]) => (kind === "path" ? values : []));
  return paths.length > 0 ? paths.map((path) => path.toLowerCase()) : ["*"];
}

/** Whether a directive with a matcher would answer for the prefix, so that the new one has to be above it. */
function takesPrefix(block: SiteText, line: Statement, prefix: string): boolean {
  const isForHost = block.testsOf(line).some(([kind]) => kind === "host");
  const serves = flatten([line]).some((inner) =>
    /^(reverse_proxy|php_fastcgi|file_server)$/.test(nameOf(inner)),
  );
  const isCandidate = ANSWERS.test(nameOf(line)) && matcherOf(line) !== undefined && serves && !isForHost;
  return isCandidate && !block.isOpen(line) && coversPrefix(patternsOn(block, line), prefix);
}

function isConditionalRejection(line: Statement): boolean {
  return REJECTIONS.test(nameOf(line)) && matcherOf(line) !== undefined;
}

/** The innermost block that holds protections of the prefix's requests. */
function findParent(block: SiteText, parent: Statement, prefix: string): Statement {
  const children = childrenOf(parent);
  if (children.some((line) => takesPrefix(block, line, prefix))) return parent;
  const protects = (line: Statement) =>
    PROTECTIONS.test(nameOf(line)) || isConditionalRejection(line) || isGuardBlock(block, line);
  const inner = children.find(
    (line) => block.isOpen(line) && (matcherOf(line) !== undefined || block.directives(line).some(protects)),
  );
  return inner ? findParent(block, inner, prefix) : parent;
}

/**
 * Writes a bare `reverse_proxy` where that is enough, because Caddy runs it after rules such as `respond @denied 403`.
 * A `handle` block would run before them, so for one of those they become `handle` blocks too.
 */
export function addPathRoute(given: SiteText, route: PathRoute): SiteText {
  const { prefix } = route;
  const parent = findParent(given, given.body, prefix);
  const overlaps = (line: Statement) =>
    mayOverlap(patternsOn(given, line), patternsFor(prefix.toLowerCase()));
  const isOrdered = nameOf(parent) === "route";
  const children = childrenOf(parent);
  const isCatchAll = (line: Statement) =>
    !matcherOf(line) && /^(handle|route|respond|abort|error)$/.test(nameOf(line));
  const isOvertaken = children.some(
    (line) => (isRewrite(line) && overlaps(line)) || (nameOf(line) === "redir" && !matcherOf(line)),
  );
  const needsHandle =
    route.stripsPrefix ||
    isOvertaken ||
    children.some(
      (line) => isCatchAll(line) || (nameOf(line) !== "reverse_proxy" && takesPrefix(given, line, prefix)),
    );

  const isLate = (line: Statement) =>
    isConditionalRejection(line) ||
    (nameOf(line) === "reverse_proxy" && overlaps(line) && !coversPrefix(patternsOn(given, line), prefix));
  const isReached = !children.some((line) => given.isOpen(line) && !matcherOf(line));
  const late = needsHandle && isReached && !isOrdered ? children.filter(isLate) : [];
  const block = late.some(overlaps)
    ? given.in(
        applySplices(
          given.caddyfile,
          late.flatMap((line) => asHandle(given, line)),
        ),
      )
    : given;

  const matcher = block.unusedMatcher(matcherNameFor(prefix));
  const handle = handleFor(route, matcher);
  const lines = needsHandle ? handle : handle.with(1, directiveFor(route.proxy, matcher));
  const holder = findAgain(block, parent);
  const place = placeIn(block, holder, prefix, needsHandle ? HANDLES : /^reverse_proxy$/);
  const added = block.in(insertDirectives(block.caddyfile, holder, lines, place));
  if (!isOvertaken || isOrdered) return added;
  const stays = (line: Statement) =>
    matcherOf(line) === matcher ||
    isGuardBlock(added, line) ||
    (LOGINS.test(nameOf(line)) && !matcherOf(line)) ||
    (EARLY.test(nameOf(line)) && (nameOf(line) !== "redir" || matcherOf(line) !== undefined));
  return wrap(added, findAgain(added, parent), stays);
}

/** Caddy keeps the written order of a directive with two paths among the others of its kind. */
function placeIn(block: SiteText, parent: Statement, prefix: string, kind: RegExp): Place | undefined {
  const children = childrenOf(parent);
  const taker = children.find((line) => takesPrefix(block, line, prefix));
  if (taker) {
    const definition = block.definitionOf(taker);
    return {
      before: definition && children[children.indexOf(taker) - 1] === definition ? definition : taker,
    };
  }
  const isOrdered = nameOf(parent) === "route";
  const after = children.findLast((line) => kind.test(nameOf(line)) && matcherOf(line));
  if (after && !isOrdered) return { after };
  const before = children.find(
    (line) =>
      isRewrite(line) || ((ANSWERS.test(nameOf(line)) || nameOf(line) === "redir") && !matcherOf(line)),
  );
  return before && { before };
}

/** Turns `respond @denied 403` into `handle @denied { respond 403 }`. */
function asHandle({ caddyfile }: SiteText, line: Statement): Splice[] {
  requireUnshared(caddyfile, line);
  const { file, start } = line;
  const [, matcher, next] = line.tokens;
  const { text } = fileAt(caddyfile, file);
  const [indentation, unit] = [indentationOf(caddyfile, line), indentationUnit(caddyfile, file)];
  const lines = linesOf(caddyfile, line);
  const everything = /^[/@*]/.test(next?.text ?? "") ? " *" : "";
  const opening = `handle ${matcher?.raw} {${lineEndingAt(text, start)}${indentation}${unit}${nameOf(line)}${everything}`;
  return [
    { file, start, end: matcher?.end ?? start, text: opening },
    ...lineStartsIn(caddyfile, file, lines.start, lines.end)
      .slice(1)
      .map((at) => ({ file, start: at, end: at, text: unit })),
    insertLines(caddyfile, file, lines.end, [`${indentation}}`]),
  ];
}

function findPathRoute(block: SiteText, prefix: string) {
  const own = block.directives().filter((line) => isSamePrefix(patternsOn(block, line), prefix));
  for (const route of own) {
    const proxy = flatten([route]).findLast((line) => nameOf(line) === "reverse_proxy");
    const strips = own.filter((line) => nameOf(line) === "uri" && line.tokens[2]?.text === "strip_prefix");
    if (proxy) return { proxy, lines: [route, ...strips] };
  }
  throw problemAt(
    block.body,
    `the block of ${block.site.name} has no \`reverse_proxy\` for ${prefix} to change.`,
  );
}

export function repointPathRoute(
  block: SiteText,
  prefix: string,
  from: JsonObject,
  to: JsonObject,
): SiteText {
  return block.in(rewriteDirective(block.caddyfile, findPathRoute(block, prefix).proxy, from, to));
}

export function removePathRoute(block: SiteText, prefix: string): SiteText {
  return block.without(findPathRoute(block, prefix).lines);
}
