import type { NextCall } from "../core/result.ts";
import type { Call } from "./call.ts";
import type { SequenceCall } from "./sequence.ts";

/** A domain, or one path of it. */
export interface SiteAddress {
  domain: string;
  /** A prefix such as `/api`, or `/` for the domain itself. */
  path: string;
}

/** What `expose` asks of a platform that has its own proxy. */
export interface Exposure extends SiteAddress {
  /** The compose service that is to answer. */
  container?: string;
  /** The port inside the container. */
  port?: number;
  /** A CDN or a tunnel sends plain HTTP, so the route must not redirect to HTTPS. */
  plain?: boolean;
  /** Another resource on the same platform has the address, and keeps it until the new route works. */
  takesOver: boolean;
  /** That resource is behind the same proxy, where its answer cannot be told from the new route's. */
  sharesProxy: boolean;
  /** Builds the same `expose` call with a container chosen. */
  callFor(container: string): NextCall;
}

/** The steps that add a route. */
export interface Routing {
  calls: SequenceCall[];
  warnings?: string[];
  /** Makes the proxy ask again for a certificate that it could not get before DNS led to it. */
  retryCertificate?: Call;
  /** Takes the place of the last call where that is sent again, if it cannot be. */
  repeat?: Call;
}

export function formatSite({ domain, path }: SiteAddress): string {
  return path === "/" ? domain : domain + path;
}

/** Tells the caller which path the backend gets. */
export function describeStripping(site: SiteAddress, isStripped: boolean): string {
  const seen = isStripped ? "/users" : `${site.path}/users`;
  return `The prefix ${site.path} is ${isStripped ? "stripped" : "not stripped"}: for ${formatSite(site)}/users the backend gets ${seen}.`;
}
