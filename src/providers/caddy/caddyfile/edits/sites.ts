import type { Server } from "../../config/servers.ts";
import { fileAt } from "../syntax/caddyfile.ts";
import { type Caddyfile, childrenOf, flatten, nameOf, problemAt, type Statement } from "../syntax/types.ts";
import { type Directive, directive, formatDirectives } from "./directives.ts";
import {
  type Address,
  blocksOn,
  findSiteBlock,
  isAddressOf,
  nestedBlocksIn,
  type SiteAddress,
  type SiteBlock,
} from "./find-site.ts";
import {
  applySplices,
  encode,
  indentationUnit,
  insertLines,
  lineEndingAt,
  linesOf,
  nextLineStart,
  type Splice,
} from "./splices.ts";
import { insertDirectives, omissions, removeDirectives, requireUnshared } from "./statements.ts";

/** Appends a site block to the main file, or to the one imported file that holds all of the server's several sites. */
export function addSiteBlock(given: Caddyfile, server: Server, site: Directive): Caddyfile {
  const caddyfile = withBraces(given);
  const siblings = blocksOn(caddyfile, server).map(({ header }) => header);
  const [first, second] = siblings;
  const isOneList = siblings.every(({ file, via }) => file === first?.file && via === first.via);
  const path = second && isOneList && second.via?.tokens.length === 2 ? second.file : caddyfile.path;
  const { text } = fileAt(caddyfile, path);
  const lines = formatDirectives([site], indentationUnit(caddyfile, first?.file ?? path)).map(encode);
  return applySplices(caddyfile, [insertLines(caddyfile, path, text.length, ["", ...lines])]);
}

/** Puts braces around a site that has none, which Caddy allows only for a single site. */
function withBraces(caddyfile: Caddyfile): Caddyfile {
  const site = caddyfile.statements.find(({ block }) => block && !block.open);
  if (!site) return caddyfile;
  const { file } = site;
  const { text, statements } = fileAt(caddyfile, file);
  const end = nextLineStart(text, statements.at(-1)?.end ?? site.end);
  const unit = indentationUnit(caddyfile, file);
  const multiLine = flatten(statements).flatMap(({ tokens }) =>
    tokens.filter(({ raw }) => raw.includes("\n")),
  );

  const splices = [{ file, start: site.end, end: site.end, text: " {" }];
  for (let at = nextLineStart(text, site.end); at < end; at = nextLineStart(text, at)) {
    const isInToken = multiLine.some((token) => token.start < at && at < token.end);
    if (!isInToken && !"\r\n".includes(text.charAt(at)))
      splices.push({ file, start: at, end: at, text: unit });
  }
  return applySplices(caddyfile, [...splices, insertLines(caddyfile, file, end, ["}"])]);
}

/** Adds a `host` matcher for a name to a wildcard's block, with the directive that `use` makes of the matcher. */
export function addNestedSite(
  caddyfile: Caddyfile,
  outer: Statement,
  name: string,
  use: (matcher: string) => Directive,
): Caddyfile {
  const matcher = unusedMatcher(caddyfile, name);
  const children = childrenOf(outer);
  const named = new Set(nestedBlocksIn(caddyfile, outer).flatMap(({ nested }) => nested?.users ?? []));
  // Caddy tries directives of one kind in the order of the file, if they have matchers.
  const before = children.find((child) => !named.has(child) && servesOtherNames(child));
  const lines = [directive([matcher, "host", name]), use(matcher)];
  return insertDirectives(caddyfile, outer, lines, before && { before });
}

function servesOtherNames(statement: Statement): boolean {
  if (nameOf(statement) === "handle" && statement.tokens.length === 1) return true;
  const serves = (inner: Statement) =>
    ["reverse_proxy", "php_fastcgi", "file_server"].includes(nameOf(inner));
  return nameOf(statement) !== "handle_errors" && flatten([statement]).some(serves);
}

function unusedMatcher(caddyfile: Caddyfile, name: string): string {
  const taken = new Set(flatten(caddyfile.statements).map(nameOf));
  const base = `@${name.replace(/\..*/, "").replace(/[^\w-]/g, "") || "site"}`;
  let matcher = base;
  for (let number = 2; taken.has(matcher); number++) matcher = `${base}${number}`;
  return matcher;
}

/** Removes a site's name from its block, or the whole block if it has no other. */
export function removeSite(caddyfile: Caddyfile, site: SiteAddress): Caddyfile {
  const block = findSiteBlock(caddyfile, site);
  const { own, others } = divide(block, (address) => isAddressOf(site, address));
  if (others.length > 0) return applySplices(caddyfile, omissions(caddyfile, block.header, own));
  const { header, nested } = block;
  if (nested) return removeDirectives(caddyfile, [nested.matcher, ...nested.users]);
  return removeDirectives(caddyfile, header.block?.open ? [header] : [header, ...childrenOf(header)]);
}

/**
 * Gives a site its own copy of a block that it shares, so that an edit changes no other site. With `allNames`, only
 * the addresses on other servers stay behind.
 */
export function isolateSite(given: Caddyfile, site: SiteAddress, allNames = false): Caddyfile {
  const isOwn = (address: Address) => (allNames ? address.isOnServer : isAddressOf(site, address));
  if (findSiteBlock(given, site).addresses.every(isOwn)) return given;
  const caddyfile = findSiteBlock(given, site).nested ? given : withBraces(given);
  const block = findSiteBlock(caddyfile, site);
  const { header, nested } = block;
  const { own, others } = divide(block, isOwn);

  const matcher = unusedMatcher(caddyfile, site.name);
  const copies = (nested ? [nested.matcher, ...nested.users] : [header]).map((statement) => {
    const renamed = nested && statement.tokens[statement === nested.matcher ? 0 : 1];
    const changes = [
      ...(renamed ? [{ ...renamed, text: matcher }] : []),
      ...(statement === (nested?.matcher ?? header) ? omissions(caddyfile, header, others) : []),
    ];
    return { statement, lines: copyLines(caddyfile, statement, changes) };
  });
  // The copy of a matcher goes with the copy of its first user.
  const [definition, firstUser] = copies;
  if (definition && firstUser) firstUser.lines.unshift(...definition.lines);
  const insertions = copies.slice(nested ? 1 : 0).map(({ statement, lines }) => {
    const spaced = statement.block ? ["", ...lines] : lines;
    return insertLines(caddyfile, statement.file, linesOf(caddyfile, statement).end, spaced);
  });
  return applySplices(caddyfile, [...omissions(caddyfile, header, own), ...insertions]);
}

/** A statement's lines with some changes, as `insertLines` takes them. */
function copyLines(caddyfile: Caddyfile, statement: Statement, changes: Splice[]): string[] {
  requireUnshared(caddyfile, statement);
  const { start, text } = linesOf(caddyfile, statement);
  const copy = changes
    .toSorted((a, b) => b.start - a.start)
    .reduce(
      (rest, each) => rest.slice(0, each.start - start) + each.text + rest.slice(each.end - start),
      text,
    );
  return [copy.endsWith("\n") ? copy.slice(0, -lineEndingAt(copy, copy.length).length) : copy];
}

/** Sorts the tokens of a block's addresses into a site's own and the others. */
function divide({ addresses }: SiteBlock, isOwn: (address: Address) => boolean) {
  const own = addresses.filter(isOwn).map(({ token }) => token);
  const others = addresses.filter((address) => !isOwn(address)).map(({ token }) => token);
  const mixed = own.find((token) => others.some(({ start }) => start === token.start));
  if (mixed) throw problemAt(mixed, "one variable or argument holds several names. Write the names out.");
  return { own, others };
}
