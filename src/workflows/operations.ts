import type { CallScope } from "../engine/runtime/call-scope.ts";
import { cloneEnvironment } from "./clone/clone-environment.ts";
import { compareVariables } from "./compare-variables.ts";
import { restoreDatabase } from "./databases/restore-database.ts";
import { verifyBackup } from "./databases/verify-backup.ts";
import { launchApp } from "./launch-app.ts";
import { moveApp } from "./move-app/workflow.ts";
import type { StackOperation } from "./operation.ts";
import { rotateDatabasePassword } from "./passwords/rotate.ts";
import { provisionServer } from "./provision-server.ts";
import { redirect } from "./redirect/redirect.ts";
import { redoChange } from "./redo-change.ts";
import { resizeServer } from "./resize-server.ts";
import { restrictAccess } from "./restrict/restrict-access.ts";
import { resumeChange } from "./resume-change.ts";
import { retireApp } from "./retire/retire-app.ts";
import { searchDocs } from "./search-docs.ts";

export const stackOperations: StackOperation[] = [
  searchDocs,
  compareVariables,
  provisionServer,
  launchApp,
  redirect,
  resizeServer,
  restrictAccess,
  restoreDatabase,
  verifyBackup,
  rotateDatabasePassword,
  moveApp,
  cloneEnvironment,
  retireApp,
  resumeChange,
  redoChange,
];

/** The stack operations that the configured providers support. */
export function stackOperationsFor({ connections }: CallScope): StackOperation[] {
  const providers = connections.map(({ provider }) => provider);
  return stackOperations.filter(
    (operation) => operation.effect === "read" || operation.needs.every((name) => providers.includes(name)),
  );
}
