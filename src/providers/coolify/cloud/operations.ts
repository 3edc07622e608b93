import type { Operation } from "../../../provider-api/operation.ts";
import { catalogueOperations } from "./catalogues.ts";
import { purchaseOperations } from "./purchase.ts";
import { scriptOperations } from "./scripts.ts";
import { tokenOperations } from "./tokens.ts";

/** The operations for renting machines from a cloud provider through Coolify. */
export const cloudOperations: Operation[] = [
  ...tokenOperations,
  ...scriptOperations,
  ...catalogueOperations,
  ...purchaseOperations,
];
