import type { Resource } from "./resource.ts";

/** Where a domain's visitors are sent. */
export interface RedirectTarget {
  /** An absolute URL. */
  to: string;
  /** The visitor's path and query are appended to it. */
  keep_path: boolean;
  permanent: boolean;
}

/** What a redirect asks of a proxy. */
export interface Redirect extends RedirectTarget {
  domain: string;
  /** Visitors arrive over plain HTTP, so the route must not redirect to HTTPS first. */
  plain: boolean;
  /** The proxy, if the connection lists proxies. On a platform, the application whose labels get the redirect. */
  on?: Resource;
  /** The routes and applications of that proxy that have the domain now. */
  holders: Resource[];
  /** Another application on the same platform has the domain, and keeps it until the redirect works. */
  takesOver: boolean;
}
