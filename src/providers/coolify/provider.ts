import { callTo } from "../../provider-api/call.ts";
import type { Provider } from "../../provider-api/provider.ts";
import { cloudOperations } from "./cloud/operations.ts";
import { deploymentOperations } from "./deployments/operations.ts";
import { deploymentKind } from "./deployments/resource.ts";
import { dialect } from "./dialect.ts";
import { healthCheck } from "./health-check.ts";
import { lifecycleOperations } from "./lifecycle/operations.ts";
import { logOperations } from "./logs/operations.ts";
import { platformOperations } from "./platform/operations.ts";
import { reportHooks } from "./report-hooks.ts";
import { listMemberships, projectKind } from "./resources/project.ts";
import { resourceReads } from "./resources/reads.ts";
import { redirectCalls } from "./resources/redirect.ts";
import { serverKind } from "./resources/server.ts";
import { workloadKinds } from "./resources/workload.ts";
import { roles } from "./roles.ts";
import { isSecretField } from "./secret-fields.ts";
import { variableOperations } from "./variables/operations.ts";
import { listSharedVariables } from "./variables/shared-names.ts";
import { workloadOperations } from "./workload-operations.ts";

const kinds = [...workloadKinds, serverKind, projectKind, deploymentKind];

export const provider: Provider = {
  healthCheck,
  dialect,
  isSecretField,
  kinds,
  roles,
  redirect: redirectCalls,
  reportHooks,
  memberships: listMemberships,
  sharedVariables: listSharedVariables,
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
  deployTag: (tag, { force }) => callTo("coolify.deploy_tag", force ? { tag, force } : { tag }),
};
