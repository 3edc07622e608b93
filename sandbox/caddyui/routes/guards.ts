import type { Context } from "../http/context.ts";
import { ApiError } from "../http/replies.ts";
import { hostOf, loopbackAddress } from "../model/loopback.ts";
import { onServer, type ProxyHost, type Redirection, splitList } from "../model/rows.ts";
import { has } from "../model/version.ts";
import type { CaddyUiState } from "../model/world.ts";

/** Disabled rows count. Raw routes do not. */
export function refuseDuplicate({ state }: Context, draft: ProxyHost | Redirection, serverId: number): void {
  if (!has(state, "duplicateCheck")) return;
  const isProxy = "forward_host" in draft;
  const others = [
    ...state.proxyHosts.filter(({ id }) => !isProxy || id !== draft.id),
    ...state.redirections.filter(({ id }) => isProxy || id !== draft.id),
  ];
  const taken = onServer(others, serverId).flatMap((row) => splitList(row.domains.toLowerCase()));
  const clash = splitList(draft.domains).find((domain) => taken.includes(domain.toLowerCase()));
  if (clash) {
    throw new ApiError(
      409,
      `domain "${clash}" is already in use by another proxy or redirect on this server`,
    );
  }
}

/** Whether `host:port` is one that only an admin may proxy to: loopback, link-local or a Caddy's admin API. */
export function isInternal(state: CaddyUiState, address: string): boolean {
  const host = hostOf(address);
  if (loopbackAddress(host) || /^(169\.254\.|\[?fe80:)/i.test(host)) return true;
  return state.servers.some(
    ({ admin_url }) => URL.canParse(admin_url) && new URL(admin_url).host === address,
  );
}
