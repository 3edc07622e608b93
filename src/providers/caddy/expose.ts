import { Problem } from "../../core/problem.ts";
import { callTo } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import { describeStripping, type Routing, type SiteAddress } from "../../provider-api/exposure.ts";
import type { Redirect } from "../../provider-api/redirect.ts";
import { readConfig } from "./api/admin-api.ts";
import { sitesOf } from "./config/sites.ts";
import { stripsPrefixOf } from "./routes/path-proxy.ts";

export async function exposeSite(context: Context, address: SiteAddress, to: string): Promise<Routing> {
  const { domain, path } = address;
  const retryCertificate = callTo("caddy.retry_certificates", {});
  if (path === "/") return { calls: [callTo("caddy.add_proxy", { domain, to })], retryCertificate };

  // A path is a route inside the domain's site, behind that site's login and allow-list.
  const { config } = await readConfig(context);
  const [site, other] = sitesOf(config).filter(({ name, shadowed }) => name === domain && !shadowed);
  if (!site) {
    throw new Problem(
      "conflict",
      `"${context.connection.name}" has no site for ${domain}, and a path is a part of one. Expose ${domain} itself first.`,
    );
  }
  if (other) {
    throw new Problem(
      "ambiguous",
      `${domain} has the sites ${site.id} and ${other.id}. Choose one with caddy.set_path_proxy.`,
    );
  }
  const stripping = describeStripping(address, stripsPrefixOf(site, path));
  return {
    calls: [callTo("caddy.set_path_proxy", { site: site.id, path, to })],
    warnings: [`${stripping} To change that, pass strip_prefix to caddy.set_path_proxy.`],
    retryCertificate,
  };
}

export async function redirectSite(_: Context, wanted: Redirect): Promise<Routing> {
  const { domain, to, keep_path, permanent, holders } = wanted;
  const present = holders.find(({ details }) => details.tls) ?? holders[0];
  const server = present?.id.slice(0, present.id.indexOf("/"));
  return {
    calls: [callTo("caddy.add_redirect", { domain, to, keep_path, status: permanent ? 301 : 302, server })],
    retryCertificate: callTo("caddy.retry_certificates", {}),
  };
}
