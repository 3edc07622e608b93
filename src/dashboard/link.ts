import type { Store } from "../store/store.ts";

/** The token is in the fragment, which a browser sends to no server, proxy or log. */
export async function signInLink(store: Store, gateway: URL): Promise<string> {
  const folder = gateway.pathname.replace(/((\/api)?\/mcp)?\/?$/, "/");
  return `${gateway.origin}${folder}#sign-in=${await store.signIns.newLink()}`;
}
