import type { Provider } from "../../provider-api/provider.ts";
import { isSecretField } from "./api/secrets.ts";
import { containerHost } from "./container-host.ts";
import { dialect } from "./dialect.ts";
import { containerReads } from "./reads/containers.ts";
import { containers } from "./resources/containers.ts";
import { writes } from "./writes/operations.ts";

export const provider: Provider = {
  dialect,
  isSecretField,
  containerHost,
  kinds: [containers],
  operations: [...containerReads, ...writes],
};
