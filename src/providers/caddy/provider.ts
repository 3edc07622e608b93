import { callTo } from "../../provider-api/call.ts";
import type { Provider } from "../../provider-api/provider.ts";
import { isSecretField } from "../../provider-kit/caddy/secrets.ts";
import { dialect } from "./dialect.ts";
import { exposeSite, redirectSite } from "./expose.ts";
import { healthCheck } from "./health-check.ts";
import { caddyfileOperations } from "./operations/caddyfile.ts";
import { configOperations } from "./operations/config.ts";
import { loadOperations } from "./operations/load.ts";
import { processOperations } from "./operations/process.ts";
import { routeOperations } from "./operations/routes.ts";
import { siteOperations } from "./operations/sites.ts";
import { kinds } from "./resources.ts";
import { roles } from "./roles.ts";
import { findLostWrites } from "./writes/lost-writes.ts";

export const provider: Provider = {
  healthCheck,
  dialect,
  isSecretField,
  kinds,
  roles,
  reportHooks: { site: { removal: "caddy.remove_site" } },
  ownHop: "proxy",
  serializesWrites: true,
  operations: [
    ...siteOperations,
    ...routeOperations,
    ...configOperations,
    ...loadOperations,
    ...caddyfileOperations,
    ...processOperations,
  ],
  findLostWrites: (context, writes) => findLostWrites(context, provider.operations, writes),
  expose: (domain, to) => callTo("caddy.add_proxy", { domain, to }),
  exposeSite,
  redirect: redirectSite,
};
