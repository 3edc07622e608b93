import type { Scope } from "../engine/scope.ts";
import { searchDocs } from "./docs/search.ts";
import { launchApp } from "./launch-app.ts";
import type { StackOperation } from "./operation.ts";
import { provisionServer } from "./provision-server.ts";
import { resumeChange } from "./resume-change.ts";

export const stackOperations: StackOperation[] = [searchDocs, provisionServer, launchApp, resumeChange];

/** Those that the configured providers can serve. */
export function stackOperationsFor({ connections }: Scope): StackOperation[] {
  const providers = connections.map(({ provider }) => provider);
  return stackOperations.filter(
    (operation) => operation.effect === "read" || operation.needs.every((name) => providers.includes(name)),
  );
}
