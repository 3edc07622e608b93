import type { Scope } from "../engine/scope.ts";
import { searchDocs } from "./docs/search.ts";
import type { StackOperation } from "./operation.ts";

export const stackOperations: StackOperation[] = [searchDocs];

/** Those that the configured providers can serve. */
export function stackOperationsFor({ connections }: Scope): StackOperation[] {
  const providers = connections.map(({ provider }) => provider);
  return stackOperations.filter(
    (operation) => operation.effect === "read" || operation.needs.every((name) => providers.includes(name)),
  );
}
