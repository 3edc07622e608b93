import { isDeepStrictEqual as same } from "node:util";
import type { JsonObject } from "../../../../core/result.ts";
import { KEPT_PATH, keepsPath } from "../../../../provider-kit/addresses.ts";
import { dialsOf } from "../../../../provider-kit/caddy/handlers.ts";
import { type HandlerStep, locationOf, usesTls } from "../../../../provider-kit/caddy/routes.ts";
import { type Directive, directive, type Value } from "../edits/directives.ts";
import { findSiteBlock, isAddressOf, nestedBlocksIn, type SiteAddress } from "../edits/find-site.ts";
import { applySplices, type Splice } from "../edits/splices.ts";
import { addition, omissions, removals, replacement } from "../edits/statements.ts";
import { wordsOf } from "../syntax/caddyfile.ts";
import {
  type Caddyfile,
  childrenOf,
  nameOf,
  problemAt,
  type Statement,
  type Token,
} from "../syntax/types.ts";

const STATUS_WORDS: Record<string, string> = { 301: "permanent", 302: "temporary" };
const ROUTING = ["handle", "handle_path", "route"];

/** The directive for a new proxy or redirect. */
export function directiveFor(handler: JsonObject, matcher?: string): Directive {
  const location = locationOf(handler);
  const matchers = matcher ? [matcher] : [];
  if (location === undefined) {
    const scheme = usesTls(handler) ? "https://" : "";
    return directive(["reverse_proxy", ...matchers, ...dialsOf(handler).map((dial) => scheme + dial)]);
  }
  return directive(["redir", ...matchers, locationValue(location), String(handler.status_code)]);
}

function locationValue(location: string): Value {
  return keepsPath(location) ? { text: location.slice(0, -KEPT_PATH.length), placeholder: "uri" } : location;
}

/** A directive's arguments after its matcher. A lone `redir /path` has none. */
function argumentsOf(statement: Statement): Token[] {
  const args = statement.tokens.slice(1);
  return /^([/@]|\*$)/.test(args[0]?.text ?? "") ? args.slice(1) : args;
}

/** The tokens that name a proxy's upstreams, each with its line. */
function upstreamsOf(proxy: Statement) {
  const lines = childrenOf(proxy).filter((option) => nameOf(option) === "to");
  return [
    ...argumentsOf(proxy).map((token) => ({ line: proxy, token })),
    ...lines.flatMap((line) => line.tokens.slice(1).map((token) => ({ line, token }))),
  ];
}

/** The `dial` that Caddy makes of an upstream's address. */
function toDial(address: string): string {
  const [, scheme, rest = ""] = /^(?:(\w+):\/\/)?(.*)$/s.exec(address) ?? [];
  if (/^unix|:\d+$/.test(rest)) return rest;
  return `${rest}:${scheme === "https" ? 443 : 80}`;
}

/** Finds the directive that a proxy or redirect of the running config comes from. */
export function findDirective(caddyfile: Caddyfile, site: SiteAddress, step: HandlerStep): Statement {
  const { header, nested } = findSiteBlock(caddyfile, site);
  const byHost = nested ? [] : nestedBlocksIn(caddyfile, header);
  const usersOf = (isOwn: boolean) =>
    byHost.flatMap((block) =>
      block.addresses.some((address) => isAddressOf(site, address)) === isOwn
        ? (block.nested?.users ?? [])
        : [],
    );
  const [own, foreign] = [new Set([...(nested?.users ?? []), ...usersOf(true)]), new Set(usersOf(false))];
  const names = locationOf(step.handler) === undefined ? ["reverse_proxy", "php_fastcgi"] : ["redir"];

  const collect = (statements: Statement[], isOpen: boolean): { statement: Statement; always: boolean }[] =>
    statements.flatMap((statement) => {
      if (foreign.has(statement)) return [];
      const always = isOpen && (own.has(statement) || !/^[/@]/.test(statement.tokens[1]?.text ?? ""));
      if (ROUTING.includes(nameOf(statement))) return collect(childrenOf(statement), always);
      return names.includes(nameOf(statement)) ? [{ statement, always }] : [];
    });
  const hasSameUpstreams = (statement: Statement) => {
    const words = upstreamsOf(statement).flatMap(({ token }) => wordsOf(caddyfile, token));
    return same(words.map(toDial), dialsOf(step.handler));
  };
  const score = ({ statement, always }: { statement: Statement; always: boolean }) =>
    4 * Number(hasSameUpstreams(statement)) + 2 * Number(always === step.always);

  const [best] = collect(nested?.users ?? childrenOf(header), true).sort((a, b) => score(b) - score(a));
  if (best) return best.statement;
  throw problemAt(header, `the block of ${site.name} has no \`${names[0]}\` line to change.`);
}

/** Changes a directive so that it gives `wanted` in place of `present`. Its matcher and other options stay. */
export function rewriteDirective(
  caddyfile: Caddyfile,
  statement: Statement,
  present: JsonObject,
  wanted: JsonObject,
): Caddyfile {
  const rewrite = locationOf(wanted) === undefined ? rewriteProxy : rewriteRedirect;
  return applySplices(caddyfile, rewrite(caddyfile, statement, present, wanted));
}

function rewriteProxy(
  caddyfile: Caddyfile,
  proxy: Statement,
  present: JsonObject,
  wanted: JsonObject,
): Splice[] {
  const [old, dials] = [dialsOf(present), dialsOf(wanted)];
  const upstreams = upstreamsOf(proxy);
  const isOneEach = old.length === dials.length && upstreams.length === old.length;
  if (!isOneEach && dials.length > 1)
    throw problemAt(proxy, "one variable or range holds several upstreams. Write the upstreams out.");

  const switchesTls = usesTls(present) !== usesTls(wanted);
  const addressFor = (dial: string, token?: Token) => {
    const written = /^\w+:\/\//.exec((token && wordsOf(caddyfile, token)[0]) ?? "")?.[0] ?? "";
    if (switchesTls) return usesTls(wanted) ? `https://${dial}` : dial;
    // Caddy takes no scheme before a socket, nor one that contradicts the port.
    const fits = !dial.startsWith("unix/") && !dial.endsWith(written === "https://" ? ":80" : ":443");
    return fits ? written + dial : dial;
  };
  const changes = dials.flatMap((dial, index) => {
    const upstream = upstreams[index];
    if (!upstream) return [addition(caddyfile, proxy, [addressFor(dial)])];
    if (isOneEach && dial === old[index] && !switchesTls) return [];
    return replacement(caddyfile, upstream.line, upstream.token, addressFor(dial, upstream.token));
  });

  const kept = new Set(upstreams.slice(0, dials.length).map(({ line }) => line));
  const surplus = upstreams.slice(dials.length);
  const options = childrenOf(proxy);
  const obsolete = [
    ...surplus.flatMap(({ line }) => (kept.has(line) ? [] : [line])),
    ...options.filter((option) => nameOf(option) === "dynamic" && !wanted.dynamic_upstreams),
    ...options
      .flatMap((option) => (nameOf(option) === "transport" && !usesTls(wanted) ? childrenOf(option) : []))
      .filter((option) => nameOf(option).startsWith("tls")),
  ];
  const shortened = [...kept].flatMap((line) => {
    const tokens = surplus.flatMap((upstream) => (upstream.line === line ? [upstream.token] : []));
    return tokens.length > 0 ? omissions(caddyfile, line, tokens) : [];
  });
  return [...changes, ...shortened, ...removals(caddyfile, obsolete)];
}

function rewriteRedirect(
  caddyfile: Caddyfile,
  redirect: Statement,
  present: JsonObject,
  wanted: JsonObject,
): Splice[] {
  const [target, status] = argumentsOf(redirect);
  if (!target) throw problemAt(redirect, "this `redir` has no target of its own to change.");
  const location = locationOf(wanted) ?? "";
  const moved =
    location === locationOf(present) ? [] : replacement(caddyfile, redirect, target, locationValue(location));
  const code = String(wanted.status_code);
  if (code === String(present.status_code)) return moved;
  if (!status) return [...moved, addition(caddyfile, redirect, [code])];
  const usesWords = Object.values(STATUS_WORDS).includes(status.text);
  return [...moved, ...replacement(caddyfile, redirect, status, (usesWords && STATUS_WORDS[code]) || code)];
}
