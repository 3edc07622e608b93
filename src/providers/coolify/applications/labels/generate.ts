import type { RedirectTarget } from "../../../../provider-api/redirect.ts";
import { KEPT_PATH, parseLocation } from "../../../../provider-kit/addresses.ts";
import type { Address } from "../../api/domains.ts";

/** Labels by key. Each entry of a router's `middlewares` gets its own key, `<key>#<name>`, so that lists can be merged. */
export type Labels = Map<string, string | undefined>;

/** A placeholder for a domain's position in the list, which Coolify puts into router names. */
export const INDEX = "{n}";

export interface Login {
  user: string;
  hash: string;
}

/** A redirect of a whole domain. Coolify has no setting for it, so only the labels hold it. */
export interface Forward {
  /** A URL, which may end in `KEPT_PATH`. */
  location: string;
  permanent: boolean;
}

export function forwardOf({ to, keep_path, permanent }: RedirectTarget): Forward {
  return { location: parseLocation(to, keep_path), permanent };
}

/** How each proxy's labels spell `KEPT_PATH`. */
export const KEPT_PATHS = { traefik: `\${1}`, caddy: "{uri}" };

/** The settings from which one domain's labels are generated. */
export interface Route extends Address {
  forceHttps: boolean;
  gzip: boolean;
  stripPrefix: boolean;
  noindex: boolean;
  redirect: unknown;
  login: Login | undefined;
  forward?: Forward;
  /** Coolify escapes each `$` for Compose. If it does not, the labels must have `$$` themselves. */
  escaped: boolean;
}

export type Scheme = "http" | "https";

/** The schemes on which a domain's routers lead to the application, and not just to the other scheme. */
export function servedSchemes({ secure, forceHttps }: Route): Scheme[] {
  if (!secure) return ["http"];
  return forceHttps ? ["https"] : ["https", "http"];
}

function withDollars({ escaped }: Route, text: string): string {
  return escaped ? text : text.split("$").join("$$");
}

/** The redirect that applies to this host. */
export function redirectOf({ host, redirect }: Pick<Route, "host" | "redirect">) {
  const applies = host.startsWith("www.") ? "non-www" : "www";
  return redirect === applies ? applies : undefined;
}

/** The labels that all domains share. */
export function sharedLabels(uuid: string, network: string, routes: Route[]): Labels {
  // Traefik would give an enabled container without routers a default one.
  const labels: Labels = new Map([["traefik.enable", String(routes.length > 0)]]);
  const define = (key: string, value: string) => labels.set(`traefik.http.middlewares.${key}`, value);
  for (const route of routes) {
    labels.set("caddy_ingress_network", network);
    define("redirect-to-https.redirectscheme.scheme", "https");
    if (route.gzip) define("gzip.compress", "true");
    if (!route.login) continue;
    const { user, hash } = route.login;
    define(`http-basic-auth-${uuid}.basicauth.users`, withDollars(route, `${user}:${hash}`));
  }
  return labels;
}

export function traefikLabels(uuid: string, route: Route): Labels {
  const labels: Labels = new Map();
  const id = `${INDEX}-${uuid}`;
  const define = (name: string, options: Record<string, string>) => {
    for (const [key, value] of Object.entries(options))
      labels.set(`traefik.http.middlewares.${name}.${key}`, value);
    return name;
  };
  const redirect = redirectOf(route);
  const toWww = redirect === "www";
  const noindex =
    route.noindex &&
    define(`${id}-noindex`, { "headers.customresponseheaders.X-Robots-Tag": "noindex, nofollow" });
  const serving = [
    route.forward &&
      define(`${id}-forward`, {
        "redirectregex.regex": "^https?://[^/]+(.*)",
        "redirectregex.replacement": withDollars(
          route,
          route.forward.location.split(KEPT_PATH).join(KEPT_PATHS.traefik),
        ),
        "redirectregex.permanent": String(route.forward.permanent),
      }),
    route.stripPrefix &&
      route.path !== "/" &&
      define(`${servedSchemes(route)[0]}-${id}-stripprefix`, { "stripprefix.prefixes": route.path }),
    route.gzip && "gzip",
    redirect &&
      define(`${id}-to-${redirect}`, {
        "redirectregex.regex": toWww ? "^(http|https)://(?:www\\.)?(.+)" : "^(http|https)://www\\.(.+)",
        "redirectregex.replacement": withDollars(route, `\${1}://${toWww ? "www." : ""}\${2}`),
        "redirectregex.permanent": "false",
      }),
    route.login && `http-basic-auth-${uuid}`,
    noindex,
  ];

  const schemes: Scheme[] = route.secure ? ["https", "http"] : ["http"];
  for (const scheme of schemes) {
    const name = `${scheme}-${id}`;
    const router = `traefik.http.routers.${name}`;
    labels.set(`${router}.rule`, `Host(\`${route.host}\`) && PathPrefix(\`${route.path}\`)`);
    labels.set(`${router}.entryPoints`, scheme);
    if (scheme === "https")
      labels.set(`${router}.tls`, "true").set(`${router}.tls.certresolver`, "letsencrypt");
    if (route.port) {
      labels.set(`${router}.service`, name);
      labels.set(`traefik.http.services.${name}.loadbalancer.server.port`, route.port);
    }
    const middlewares = servedSchemes(route).includes(scheme) ? serving : [noindex, "redirect-to-https"];
    for (const middleware of middlewares)
      if (middleware) labels.set(`${router}.middlewares#${middleware}`, "");
  }
  return labels;
}

export function caddyLabels(route: Route): Labels {
  const { host, port, login, forward } = route;
  const scheme = route.secure ? "https" : "http";
  const handle = route.stripPrefix ? "handle_path" : "handle";
  const redirect = redirectOf(route);
  const otherHost = redirect === "www" ? `www.${host}` : host.replace(/^www\./, "");
  const directives = {
    "": servedSchemes(route)
      .toReversed()
      .map((served) => `${served}://${host}`)
      .join(", "),
    ...(route.noindex
      ? { ".header.0_-Server": "", ".header.1_X-Robots-Tag": '"noindex, nofollow"' }
      : { ".header": "-Server" }),
    ".try_files": "{path} /index.html /index.php",
    [`.${handle}`]: `${route.path}*`,
    [`.${handle}.${INDEX}_reverse_proxy`]: port ? `{{upstreams ${port}}}` : "{{upstreams}}",
    ...(route.gzip && { ".encode": "zstd gzip" }),
    ...(forward && {
      ".0_redir": `${forward.location.replace(KEPT_PATH, KEPT_PATHS.caddy)} ${forward.permanent ? 301 : 302}`,
    }),
    ...(redirect &&
      !forward && { ".redir": `${route.forceHttps ? scheme : "{scheme}"}://${otherHost}{uri}` }),
    ...(login && { [`.basicauth.${login.user}`]: withDollars(route, `"${login.hash}"`) }),
  };
  return new Map(Object.entries(directives).map(([key, value]) => [`caddy_${INDEX}${key}`, value]));
}
