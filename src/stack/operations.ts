import type { Engine } from "../engine/engine.ts";
import { searchDocs } from "./docs/search.ts";
import type { StackOperation } from "./operation.ts";

export const stackOperations: StackOperation[] = [searchDocs];

/** Those that the configured providers can serve. */
export function stackOperationsFor({ config }: Engine): StackOperation[] {
  const providers = config.connections.map(({ provider }) => provider);
  return stackOperations.filter(
    (operation) => operation.effect === "read" || operation.needs.every((name) => providers.includes(name)),
  );
}
