import type { Provider } from "../../catalog/provider.ts";
import { createOperations } from "./applications/create.ts";
import { backupDatabase } from "./databases/backup.ts";
import { deploymentOperations } from "./deployments/operations.ts";
import { dialect } from "./dialect.ts";
import { deleteWorkload } from "./lifecycle/delete.ts";
import { lifecycleOperations } from "./lifecycle/operations.ts";
import { logOperations } from "./logs/operations.ts";
import { deploymentKind } from "./resources/deployment.ts";
import { projectKind } from "./resources/project.ts";
import { resourceReads } from "./resources/reads.ts";
import { serverKind } from "./resources/server.ts";
import { workloadKinds } from "./resources/workload.ts";
import { isSecretField } from "./secret-fields.ts";
import { variableOperations } from "./variables/operations.ts";

const kinds = [...workloadKinds, serverKind, projectKind, deploymentKind];

export const provider: Provider = {
  dialect,
  isSecretField,
  kinds,
  operations: [
    ...resourceReads(kinds),
    ...logOperations,
    ...variableOperations,
    ...lifecycleOperations,
    ...deploymentOperations,
    ...createOperations,
    deleteWorkload("application"),
    backupDatabase,
  ],
  deployTag: (tag, { force }) => ({
    operation: "coolify.deploy_tag",
    args: force ? { tag, force } : { tag },
  }),
};
