import type { Container } from "../../../provider-api/container-host.ts";

const TRAEFIK_RULE = /^(traefik\.http\.routers\.[^.]+)\.rule$/i;
const HOST_MATCHER = /(?<![!\w])Host\(([^)]*)\)/g;
const CADDY_SITE = /^caddy(_\d+)?$/;
const DOMAIN = /^(\*\.)?([a-z0-9_-]+\.)+[a-z][a-z0-9-]*$/;

interface Site {
  domain: string;
  tls: boolean;
}

/** The domains that a container's labels ask Traefik or caddy-docker-proxy for, and those of them without TLS. */
export function readLabelDomains({ labels }: Container): { domains: string[]; plain: string[] } {
  const sites = Object.entries(labels)
    .flatMap(([name, value]) =>
      CADDY_SITE.test(name) ? caddySites(value) : traefikSites(labels, name, value),
    )
    .filter(({ domain }) => DOMAIN.test(domain));
  const domains = [...new Set(sites.map(({ domain }) => domain))];
  return {
    domains,
    plain: domains.filter((domain) => !sites.some((site) => site.domain === domain && site.tls)),
  };
}

function traefikSites(labels: Container["labels"], name: string, rule: string): Site[] {
  const router = TRAEFIK_RULE.exec(name)?.[1];
  if (!router || labels["traefik.enable"] === "false") return [];
  // TLS may also be set on the entry point, which the labels only name.
  const tls = Object.entries(labels).some(([key, value]) =>
    key.toLowerCase() === `${router}.entrypoints`.toLowerCase()
      ? /secure|https/i.test(value)
      : key.startsWith(`${router}.tls`) && value !== "false",
  );
  return [...rule.matchAll(HOST_MATCHER)]
    .flatMap(([, hosts = ""]) => hosts.split(","))
    .map((host) => ({ domain: host.replace(/[`"\s]/g, "").toLowerCase(), tls }));
}

function caddySites(addresses: string): Site[] {
  return addresses
    .toLowerCase()
    .split(/[\s,]+/)
    .map((address) => ({ domain: address.replace(/^https?:\/\//, ""), tls: !address.startsWith("http://") }));
}
