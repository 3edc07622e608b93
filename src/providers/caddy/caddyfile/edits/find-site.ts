import { domainToASCII } from "node:url";
import { Problem } from "../../../../core/problem.ts";
import { ANY_HOST, matchesHost } from "../../../../provider-kit/caddy/routes.ts";
import { listensOn, type Server } from "../../config/servers.ts";
import { wordsOf } from "../syntax/caddyfile.ts";
import {
  type Caddyfile,
  childrenOf,
  flatten,
  formatPosition,
  nameOf,
  problemAt,
  type Statement,
  type Token,
} from "../syntax/types.ts";

/** A site of the running config. A `Site` is one. */
export interface SiteAddress {
  name: string;
  server: Server;
  /** Not empty if the site gets only some of its name's requests. */
  conditions?: unknown[];
}

/** One address of a site block, or one name of a `host` matcher. */
export interface Address {
  token: Token;
  name: string;
  hasPath: boolean;
  /** False for an address with the port of another server. */
  isOnServer: boolean;
}

/** The part of a Caddyfile that serves a site. */
export interface SiteBlock {
  /** The site block, or the `host` line of the matcher. */
  header: Statement;
  addresses: Address[];
  /** Set for a name that is matched inside another block: the matcher's definition, and the directives that use it. */
  nested?: { matcher: Statement; users: Statement[] };
  /** The site block, or the `handle` of the matcher. Undefined if directives use the matcher directly. */
  body: Statement | undefined;
}

const ADDRESS = /^(?:(https?):\/\/)?(\[[^\]]*\]|[^:/]*)(?::(\d+))?(\/.*)?$/is;

function addressesOf(caddyfile: Caddyfile, site: Statement, server: Server): Address[] {
  return site.tokens.flatMap((token) =>
    wordsOf(caddyfile, token).flatMap((word) => {
      const parts = word === "," ? undefined : ADDRESS.exec(word.replace(/,$/, ""));
      if (!parts) return [];
      const [, scheme, host = "", port, path] = parts;
      const defaultPort = scheme?.toLowerCase() === "http" ? server.httpPort : server.httpsPort;
      const name = host.replace(/^\[|\]$/g, "").toLowerCase() || ANY_HOST;
      return [{ token, name, hasPath: !!path, isOnServer: listensOn(server, Number(port ?? defaultPort)) }];
    }),
  );
}

/** The site blocks that have an address on a server. */
export function blocksOn(caddyfile: Caddyfile, server: Server): SiteBlock[] {
  return caddyfile.statements
    .filter((statement) => statement.block && !nameOf(statement).startsWith("&("))
    .map((site) => ({ header: site, body: site, addresses: addressesOf(caddyfile, site, server) }))
    .filter(({ addresses }) => addresses.some(({ isOnServer }) => isOnServer));
}

/** The parts of a site block that a matcher gives to some host names, whatever else the request is like. */
export function nestedBlocksIn(caddyfile: Caddyfile, site: Statement): SiteBlock[] {
  const statements = flatten(childrenOf(site).filter((child) => nameOf(child) !== "handle_errors"));
  const usersByMatcher = new Map<string | undefined, Statement[]>();
  for (const statement of statements) {
    const matcher = statement.tokens[1]?.text;
    if (matcher?.startsWith("@"))
      usersByMatcher.set(matcher, [...(usersByMatcher.get(matcher) ?? []), statement]);
  }
  return statements.flatMap((matcher) => {
    const users = usersByMatcher.get(nameOf(matcher));
    const [header, ...more] = matcher.tokens.length === 1 ? childrenOf(matcher) : [matcher];
    const [kind, ...names] = header?.tokens.slice(header === matcher ? 1 : 0) ?? [];
    if (!users || !header || more.length > 0 || kind?.text !== "host") return [];
    const addresses = names.flatMap((token) =>
      wordsOf(caddyfile, token).map((name) => ({
        token,
        name: name.toLowerCase(),
        hasPath: false,
        isOnServer: true,
      })),
    );
    const body = users.find((user) => user.block && ["handle", "route"].includes(nameOf(user)));
    return [{ header, addresses, nested: { matcher, users }, body }];
  });
}

export function isAddressOf({ name, conditions = [] }: SiteAddress, address: Address): boolean {
  const isSameName = address.name === name || domainToASCII(address.name) === name;
  return isSameName && address.isOnServer && (!address.hasPath || conditions.length > 0);
}

/** The site block that Caddy chooses for a name that has none of its own: a wildcard's, or else a catch-all. */
export function findCoveringBlock(
  caddyfile: Caddyfile,
  { name, server }: SiteAddress,
): SiteBlock | undefined {
  const covers = (pattern: (name: string) => boolean) => (block: SiteBlock) =>
    block.addresses.some((address) => address.isOnServer && !address.hasPath && pattern(address.name));
  const blocks = blocksOn(caddyfile, server);
  return (
    blocks.find(covers((pattern) => pattern !== ANY_HOST && matchesHost(pattern, name))) ??
    blocks.find(covers((pattern) => pattern === ANY_HOST))
  );
}

/** Finds the site block of a site, or else its `host` matcher inside a wildcard or a catch-all. */
export function findSiteBlock(caddyfile: Caddyfile, site: SiteAddress): SiteBlock {
  const wantsPath = (site.conditions ?? []).length > 0;
  const blocks = blocksOn(caddyfile, site.server);
  const own = blocks.filter(({ addresses }) =>
    addresses.some((address) => isAddressOf(site, address) && address.hasPath === wantsPath),
  );
  const covering = own.length > 0 ? undefined : findCoveringBlock(caddyfile, site);
  const [found, other] = covering
    ? nestedBlocksIn(caddyfile, covering.header).filter(({ addresses }) =>
        addresses.some((address) => isAddressOf(site, address)),
      )
    : own;
  if (found && other)
    throw problemAt(found.header, `${site.name} is also at ${formatPosition(other.header)}. Join the two.`);
  if (found) return found;
  const cause = `${site.name} has no site block, and no matcher with \`host\` alone.`;
  throw covering
    ? problemAt(covering.header, cause)
    : new Problem("unsupported", `${caddyfile.path}: ${cause}`);
}

/** The statement whose block holds a site's directives. */
export function findSiteBody(caddyfile: Caddyfile, site: SiteAddress): Statement {
  const { header, body } = findSiteBlock(caddyfile, site);
  if (body) return body;
  throw problemAt(header, `${site.name} has no block of its own. Put its directives in a \`handle\` block.`);
}
