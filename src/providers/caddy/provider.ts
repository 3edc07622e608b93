import type { Provider } from "../../catalog/provider.ts";
import { isSecretField } from "../../catalog/proxy/secrets.ts";
import { checkup } from "./checkup.ts";
import { configOperations } from "./config-operations.ts";
import { dialect } from "./dialect.ts";
import { loadOperations } from "./load-operations.ts";
import { processOperations } from "./process-operations.ts";
import { kinds } from "./resources.ts";
import { roles } from "./roles.ts";
import { siteOperations } from "./site-operations.ts";

export const provider: Provider = {
  checkup,
  dialect,
  isSecretField,
  kinds,
  roles,
  upkeep: { site: { removal: "caddy.remove_site" } },
  itself: "proxy",
  operations: [...siteOperations, ...configOperations, ...loadOperations, ...processOperations],
  expose: (domain, to) => ({ operation: "caddy.add_proxy", args: { domain, to } }),
};
