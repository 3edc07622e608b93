import type { Handler } from "../http/handler.ts";
import type { Operation } from "../table.ts";
import { addresses } from "./addresses.ts";
import { boot } from "./boot.ts";
import { cancellations } from "./cancellations.ts";
import { failover } from "./failover.ts";
import { firewall } from "./firewall.ts";
import { keys } from "./keys.ts";
import { macs } from "./macs.ts";
import { orders } from "./orders.ts";
import { power } from "./power.ts";
import { products } from "./products.ts";
import { rdns } from "./rdns.ts";
import { servers } from "./servers.ts";
import { traffic } from "./traffic.ts";
import { vswitch } from "./vswitch.ts";

/** The type makes an operation without a handler a compile error. */
export const handlers: Record<Operation, Handler> = {
  ...addresses,
  ...boot,
  ...cancellations,
  ...failover,
  ...firewall,
  ...keys,
  ...macs,
  ...orders,
  ...power,
  ...products,
  ...rdns,
  ...servers,
  ...traffic,
  ...vswitch,
};
