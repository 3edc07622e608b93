import type { Provider } from "../../catalog/provider.ts";
import { dialect } from "./api/dialect.ts";
import { omittedRows } from "./api/rows.ts";
import { checkup } from "./checkup.ts";
import { certificateReads } from "./reads/certificates.ts";
import { inventoryReads } from "./reads/inventory.ts";
import { statusReads } from "./reads/status.ts";
import { rowKinds } from "./resources/rows.ts";
import { serverKind } from "./resources/servers.ts";
import { roles } from "./roles.ts";
import { isSecretField } from "./secrets.ts";
import { upkeep } from "./upkeep.ts";
import { checkOperations } from "./writes/checks.ts";
import { exposeDomain } from "./writes/expose.ts";
import { rowOperations } from "./writes/operations.ts";
import { syncServer } from "./writes/sync.ts";

export const provider: Provider = {
  checkup,
  dialect,
  isSecretField,
  kinds: [serverKind, ...rowKinds],
  omits: omittedRows,
  roles,
  upkeep,
  writesWhole: true,
  operations: [
    ...inventoryReads,
    ...certificateReads,
    ...statusReads,
    ...rowOperations,
    exposeDomain,
    syncServer,
    ...checkOperations,
  ],
  expose: (domain, to) => ({ operation: exposeDomain.id, args: { domain, to } }),
};
