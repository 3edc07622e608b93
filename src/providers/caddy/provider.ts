import type { Provider } from "../../provider-api/provider.ts";
import { isSecretField } from "../../provider-kit/caddy/secrets.ts";
import { configOperations } from "./config-operations.ts";
import { dialect } from "./dialect.ts";
import { healthCheck } from "./health-check.ts";
import { loadOperations } from "./load-operations.ts";
import { processOperations } from "./process-operations.ts";
import { kinds } from "./resources.ts";
import { roles } from "./roles.ts";
import { siteOperations } from "./site-operations.ts";

export const provider: Provider = {
  healthCheck,
  dialect,
  isSecretField,
  kinds,
  roles,
  reportHooks: { site: { removal: "caddy.remove_site" } },
  ownHop: "proxy",
  operations: [...siteOperations, ...configOperations, ...loadOperations, ...processOperations],
  expose: (domain, to) => ({ operation: "caddy.add_proxy", args: { domain, to } }),
};
