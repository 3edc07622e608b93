import type { Provider } from "../../provider-api/provider.ts";
import { cancellationOperations } from "./cancellations.ts";
import { dialect } from "./dialect.ts";
import { healthCheck } from "./health-check.ts";
import { keyOperations } from "./keys.ts";
import { addressOperations } from "./network/addresses.ts";
import { failoverOperations } from "./network/failover.ts";
import { firewallOperations } from "./network/firewall.ts";
import { templateOperations } from "./network/firewall-templates.ts";
import { macOperations } from "./network/macs.ts";
import { rdnsOperations } from "./network/rdns.ts";
import { vswitchOperations } from "./network/vswitch.ts";
import { orderOperations } from "./orders/place.ts";
import { orderReads } from "./orders/reads.ts";
import { roles } from "./roles.ts";
import { bootOperations } from "./servers/boot.ts";
import { serverKind } from "./servers/kind.ts";
import { serverOperations } from "./servers/operations.ts";
import { powerOperations } from "./servers/power.ts";

export const provider: Provider = {
  healthCheck,
  dialect,
  isSecretField: (path) => path.at(-1) === "password",
  // The server list may be read 200 times an hour.
  cacheMs: 120_000,
  kinds: [serverKind],
  roles,
  reportHooks: {
    dedicated_server: {
      backups: {
        operation: "robot.list_servers",
        read: async () => ({
          state: "unknown",
          detail: "Hetzner keeps no backups of a dedicated server; Stackhand cannot see your own.",
        }),
      },
    },
  },
  operations: [
    ...serverOperations,
    ...powerOperations,
    ...bootOperations,
    ...cancellationOperations,
    ...addressOperations,
    ...macOperations,
    ...rdnsOperations,
    ...failoverOperations,
    ...firewallOperations,
    ...templateOperations,
    ...vswitchOperations,
    ...keyOperations,
    ...orderReads,
    ...orderOperations,
  ],
};
