import { StoredData } from "./coolify/host/dumps.ts";
import { isModelHost } from "./coolify/host/model-host.ts";
import type { CoolifySimulator } from "./coolify/index.ts";

/** Gives the demo's shop its rows, and the files behind the backups that Coolify lists. Older ones have fewer orders. */
export function seedShopData(coolify: CoolifySimulator): void {
  const { uuid, sim } = coolify.database("shop-db");
  const host = coolify.hostOf(sim.server);
  if (!isModelHost(host)) throw new Error("The demo's servers must be models.");
  const data = new StoredData(host.engine.files, `postgres-data-${uuid}`);
  const goBack = (backups: number) =>
    data.setTables("postgres", {
      order_items: 48_730 - backups * 412,
      orders: 18_204 - backups * 151,
      customers: 6_318 - backups * 23,
      products: 412,
    });
  for (const [index, { filename }] of sim.backups.flatMap(({ executions }) => executions).entries()) {
    goBack(index + 1);
    if (filename) host.writeFile(filename, data.dump("postgresql", "postgres"));
  }
  goBack(0);
}
