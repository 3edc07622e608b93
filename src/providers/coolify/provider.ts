import type { Provider } from "../../catalog/provider.ts";
import { checkup } from "./checkup.ts";
import { cloudOperations } from "./cloud/operations.ts";
import { deploymentOperations } from "./deployments/operations.ts";
import { dialect } from "./dialect.ts";
import { lifecycleOperations } from "./lifecycle/operations.ts";
import { logOperations } from "./logs/operations.ts";
import { platformOperations } from "./platform/operations.ts";
import { deploymentKind } from "./resources/deployment.ts";
import { projectKind } from "./resources/project.ts";
import { resourceReads } from "./resources/reads.ts";
import { serverKind } from "./resources/server.ts";
import { workloadKinds } from "./resources/workload.ts";
import { roles } from "./roles.ts";
import { isSecretField } from "./secret-fields.ts";
import { upkeep } from "./upkeep.ts";
import { variableOperations } from "./variables/operations.ts";
import { workloadOperations } from "./workloads/operations.ts";

const kinds = [...workloadKinds, serverKind, projectKind, deploymentKind];

export const provider: Provider = {
  checkup,
  dialect,
  isSecretField,
  kinds,
  roles,
  upkeep,
  operations: [
    ...resourceReads(kinds),
    ...logOperations,
    ...variableOperations,
    ...lifecycleOperations,
    ...deploymentOperations,
    ...workloadOperations,
    ...platformOperations,
    ...cloudOperations,
  ],
  deployTag: (tag, { force }) => ({
    operation: "coolify.deploy_tag",
    args: force ? { tag, force } : { tag },
  }),
};
