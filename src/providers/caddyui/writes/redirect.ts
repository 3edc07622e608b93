import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Routing } from "../../../provider-api/exposure.ts";
import type { Redirect } from "../../../provider-api/redirect.ts";
import type { Resource } from "../../../provider-api/resource.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";

export async function redirectCalls(context: Context, wanted: Redirect): Promise<Routing> {
  const { domain, to, keep_path, permanent, plain, on, holders } = wanted;
  if (on?.status === "external") {
    throw new Problem(
      "unsupported",
      `"${on.name}" is an external server, to which CaddyUI never sends anything. Connect that Caddy itself.`,
    );
  }
  const { protocol, href } = new URL(to);
  const address = href.slice(`${protocol}//`.length);
  const fields = {
    forward_scheme: protocol === "https:" ? ("https" as const) : ("http" as const),
    forward_domain: keep_path ? address.replace(/\/$/, "") : address,
    forward_http_code: permanent ? 301 : 302,
    preserve_path: keep_path,
  };
  const server_id = on?.id;
  const repeat = callTo("caddyui.sync_server", { server_id });
  const own = holders.find(({ kind, domains }) => kind === "redirection" && domains.length === 1);
  const freeing = holders.flatMap((holder) => (holder === own ? [] : freeName(context, holder, domain)));
  if (own) {
    const update = callTo("caddyui.update_redirection", { id: own.id, ...fields, enabled: true });
    return { calls: [...freeing, update], repeat };
  }

  // The proxy could not get an uploaded certificate again by itself.
  const certificate = holders.flatMap(({ links }) => links).find(({ kind }) => kind === "certificate");
  const tls = { ssl_enabled: !plain, certificate_id: Number(certificate?.id) || undefined };
  const create = callTo("caddyui.create_redirection", { domains: domain, server_id, ...fields, ...tls });
  const foreseen = freeing.length > 0 ? { title: `create redirection ${domain} to ${to}` } : undefined;
  return { calls: [...freeing, { ...create, foreseen }], repeat };
}

/**
 * A host keeps its names from other rows even while it is disabled, and a deleted one cannot be restored in full.
 * So one that has no other name is disabled under a name that can never resolve.
 */
function freeName(context: Context, { kind, id, status, domains }: Resource, domain: string): SequenceCall[] {
  const others = domains.filter((name) => name !== domain);
  if (kind === "proxy_host" || kind === "redirection") {
    const edit = others.length > 0 ? { domains: others } : { domains: `${domain}.invalid`, enabled: false };
    return [callTo(`caddyui.update_${kind}`, { id, ...edit })];
  }
  if (status === "disabled") return [];
  if (others.length === 0) return [callTo("caddyui.disable_raw_route", { id })];
  throw new Problem(
    "unsupported",
    `${context.ref(kind, id)} serves ${domain} together with other names. Take it out with caddyui.update_raw_route first.`,
  );
}
