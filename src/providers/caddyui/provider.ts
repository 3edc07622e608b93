import { callTo } from "../../provider-api/call.ts";
import type { Provider } from "../../provider-api/provider.ts";
import { dialect } from "./api/dialect.ts";
import { omittedRows } from "./api/rows.ts";
import { healthCheck } from "./health-check.ts";
import { certificateReads } from "./reads/certificates.ts";
import { inventoryReads } from "./reads/inventory.ts";
import { statusReads } from "./reads/status.ts";
import { reportHooks } from "./report-hooks.ts";
import { rowKinds } from "./resources/rows.ts";
import { serverKind } from "./resources/servers.ts";
import { roles } from "./roles.ts";
import { isSecretField } from "./secrets.ts";
import { checkOperations } from "./writes/checks.ts";
import { exposeDomain } from "./writes/expose.ts";
import { rowOperations } from "./writes/operations.ts";
import { redirectCalls } from "./writes/redirect.ts";
import { syncServer } from "./writes/sync.ts";

export const provider: Provider = {
  healthCheck,
  dialect,
  isSecretField,
  kinds: [serverKind, ...rowKinds],
  omits: omittedRows,
  roles,
  reportHooks,
  serializesWrites: true,
  operations: [
    ...inventoryReads,
    ...certificateReads,
    ...statusReads,
    ...rowOperations,
    exposeDomain,
    syncServer,
    ...checkOperations,
  ],
  expose: (domain, to) => callTo("caddyui.expose_domain", { domain, to }),
  redirect: redirectCalls,
};
