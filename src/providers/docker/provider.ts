import type { Provider } from "../../provider-api/provider.ts";
import { isSecretField } from "./api/secrets.ts";
import { containerHost } from "./container-host.ts";
import { dialect } from "./dialect.ts";
import { healthCheck } from "./health-check.ts";
import { containerReads } from "./reads/containers.ts";
import { hostReads } from "./reads/host.ts";
import { reportHooks } from "./report-hooks.ts";
import { containers } from "./resources/containers.ts";
import { hosts } from "./resources/host.ts";
import { images } from "./resources/images.ts";
import { networks } from "./resources/networks.ts";
import { projects } from "./resources/projects.ts";
import { volumes } from "./resources/volumes.ts";
import { roles } from "./roles.ts";
import { writes } from "./writes/operations.ts";

export const provider: Provider = {
  dialect,
  healthCheck,
  isSecretField,
  containerHost,
  roles,
  reportHooks,
  kinds: [containers, projects, volumes, images, networks, hosts],
  operations: [...containerReads, ...hostReads, ...writes],
};
