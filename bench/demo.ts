import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stackhand } from "./commands.ts";

/** A server on the demo data, with its settings and journal in `home`. */
export function onDemo(home: string, { connections, env }) {
  const config = join(home, "config.json");
  writeFileSync(config, JSON.stringify({ connections }));
  const own = { STACKHAND_CONFIG: config, STACKHAND_DATA_DIR: join(home, "data"), STACKHAND_PROBES: "off" };
  return stackhand(home, { ...env, ...own }, "full");
}
