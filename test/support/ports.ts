import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/**
 * Below the ports that the system hands out, where any other socket could take one before its user has bound it.
 * Each worker walks through a block of its own, from a random place in case a second run is under way.
 */
const PORTS_PER_WORKER = 500;
const FIRST_PORT = 17_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 20) * PORTS_PER_WORKER;
let portsTried = randomInt(PORTS_PER_WORKER);

export async function freePort() {
  for (let left = PORTS_PER_WORKER; left > 0; left--) {
    const port = FIRST_PORT + (portsTried++ % PORTS_PER_WORKER);
    const server = createServer().listen(port, "127.0.0.1");
    const isFree = await once(server, "listening").catch(() => false);
    if (isFree) return once(server.close(), "close").then(() => port);
  }
  throw new Error(`No port is free among the ${PORTS_PER_WORKER} from ${FIRST_PORT}.`);
}
