import type { JsonObject } from "../../../../core/result.ts";
import { KEPT_PATH } from "../../../../provider-kit/addresses.ts";
import {
  type Forward,
  INDEX,
  KEPT_PATHS,
  type Labels,
  type Login,
  type Route,
  redirectOf,
} from "./generate.ts";

/** The labels of one domain, with `INDEX` for its position, and the route that they describe. */
export interface Site {
  labels: Labels;
  route: Route;
}

export interface ParsedLabels {
  sites: Site[];
  /** The labels that belong to no domain. */
  shared: Labels;
  /** There are routers that Coolify did not name, or rules that it would not write. */
  handWritten: boolean;
}

/** Coolify returns labels as base64 or as plain text. Plain text has an `=` where base64 cannot. */
export function readLabels({ custom_labels: labels }: JsonObject): unknown {
  const isEncoded =
    typeof labels === "string" && /^([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}$/.test(labels);
  return isEncoded ? Buffer.from(labels, "base64").toString() : labels;
}

/** The sorted lines, without `coolify.*` labels, which a deployment drops. */
export function labelLines(text: unknown): string[] {
  const lines = String(text).split(/\r\n|\n|\r/);
  return lines.filter((line) => line.trim() && !line.startsWith("coolify.")).sort();
}

function toLabels(lines: string[]): Labels {
  const entries = lines.flatMap((line): [string, string | undefined][] => {
    const [, key = line, value] = /^([^=]*)=(.*)$/.exec(line) ?? [];
    if (!/^traefik\.http\.routers\..*\.middlewares$/.test(key) || !value) return [[key, value]];
    return value.split(",").map((name) => [`${key}#${name.trim()}`, ""]);
  });
  return new Map(entries);
}

export function toLines(labels: Labels): string[] {
  const joined: Labels = new Map();
  for (const [key, value] of labels) {
    const [, list, name] = /^(traefik\..*\.middlewares)#(.*)$/.exec(key) ?? [];
    if (list) joined.set(list, [joined.get(list), name].filter(Boolean).join(","));
    else joined.set(key, value);
  }
  return [...joined].map(([key, value]) => (value === undefined ? key : `${key}=${value}`));
}

function loginIn(text: string, uuid: string): Login | undefined {
  const traefik = new RegExp(`http-basic-auth-${uuid}\\.basicauth\\.users=([^:]+):(.+)`);
  const [, user, hash] = traefik.exec(text) ?? /^caddy_\d+\.basicauth\.(.+)="(.+)"$/m.exec(text) ?? [];
  return user && hash ? { user, hash: hash.replaceAll("$$", "$") } : undefined;
}

function forwardIn(labels: Labels, uuid: string): Forward | undefined {
  const option = (name: string) =>
    labels.get(`traefik.http.middlewares.${INDEX}-${uuid}-forward.redirectregex.${name}`);
  const [caddy, status] = labels.get(`caddy_${INDEX}.0_redir`)?.split(" ") ?? [];
  const location =
    option("replacement")?.replaceAll("$$", "$").replace(KEPT_PATHS.traefik, KEPT_PATH) ??
    caddy?.replace(KEPT_PATHS.caddy, KEPT_PATH);
  return location ? { location, permanent: option("permanent") === "true" || status === "301" } : undefined;
}

/** Reads a route from Traefik's labels, or else from Caddy's. Settings that they do not show come from `defaults`. */
function routeOf(labels: Labels, uuid: string, defaults: Route): Route | undefined {
  const router = (scheme: string) => `traefik.http.routers.${scheme}-${INDEX}-${uuid}`;
  const rule = labels.get(`${router("https")}.rule`) ?? labels.get(`${router("http")}.rule`);
  const caddy = (suffix: string) => labels.get(`caddy_${INDEX}${suffix}`);
  const caddyPath = (caddy(".handle_path") ?? caddy(".handle"))?.replace(/\*$/, "");
  const [, host, path = caddyPath] =
    (rule
      ? /^Host\(`([^`]+)`\) && PathPrefix\(`([^`]+)`\)$/.exec(rule)
      : /^(?:http:\/\/\S+, )?https?:\/\/([^\s,]+)$/.exec(caddy("") ?? "")) ?? [];
  if (!host || !path) return undefined;

  const secure = rule ? labels.has(`${router("https")}.rule`) : Boolean(caddy("")?.includes("https://"));
  const own = toLines(labels).filter((line) => line.startsWith(rule ? "traefik." : "caddy_"));
  const has = (pattern: RegExp) => own.some((line) => pattern.test(line));
  const possible = host.startsWith("www.") ? "non-www" : "www";
  const unseenRedirect = redirectOf({ host, redirect: defaults.redirect }) ? "both" : defaults.redirect;
  return {
    secure,
    host,
    path,
    port: /(?:server\.port=|\{\{upstreams )(\d+)/.exec(own.join("\n"))?.[1],
    forceHttps: secure ? has(/middlewares=.*\bredirect-to-https\b|^caddy_[^.]*=https:/) : defaults.forceHttps,
    gzip: has(/middlewares=(.*,)?gzip(,|$)|\.encode=/),
    stripPrefix: rule && path === "/" ? defaults.stripPrefix : has(/-stripprefix\.|\.handle_path=/),
    noindex: has(/-noindex\.headers\.|1_X-Robots-Tag=/),
    redirect: has(/-to-(non-)?www\.redirectregex|\.redir=/) ? possible : unseenRedirect,
    login: has(new RegExp(`middlewares=.*http-basic-auth-${uuid}|\\.basicauth\\.`))
      ? defaults.login
      : undefined,
    forward: forwardIn(labels, uuid),
    escaped: defaults.escaped,
  };
}

export function parseLabels(text: string, uuid: string, defaults: Route): ParsedLabels {
  const owned = new RegExp(
    `^(?:traefik\\.http\\.\\w+\\.(?:https?-)?(\\d+)-${uuid}(?:-stripprefix|-noindex|-forward|-to-(?:non-)?www)?\\.|caddy_(\\d+)[.=])`,
  );
  const byIndex: string[][] = [];
  const shared: string[] = [];
  for (const line of labelLines(text)) {
    const [, traefik, caddy] = owned.exec(line) ?? [];
    const index = traefik ?? caddy;
    if (index === undefined) shared.push(line);
    else {
      const position = new RegExp(`(?<!\\d)${index}(?=-${uuid}|_reverse_proxy=)|(?<=^caddy_)${index}`, "g");
      byIndex[Number(index)] = [...(byIndex[Number(index)] ?? []), line.replace(position, INDEX)];
    }
  }
  // Coolify writes an empty host for a domain without a scheme. Traefik refuses that router, so nothing of it is kept.
  const groups = Object.values(byIndex)
    .filter((lines) => !lines.some((line) => /\.rule=Host\(``\)|^caddy_[^.]*=:\/\/$/.test(line)))
    .map(toLabels);
  const known = { ...defaults, login: loginIn(text, uuid) };
  const sites = groups.flatMap((labels) => {
    const route = routeOf(labels, uuid, known);
    return route ? [{ labels, route }] : [];
  });
  const hasForeignRouter = shared.some((line) => /^(traefik\.http\.routers\.|caddy[.=])/.test(line));
  return { sites, shared: toLabels(shared), handWritten: hasForeignRouter || sites.length < groups.length };
}
