import http from "node:http";
import { pipeline } from "node:stream";
import { startBackend } from "./caddy.ts";
import { startTestCoolify } from "./coolify.ts";
import { connectHttp, spawnGateway } from "./gateway.ts";
import { hetznerConnection, startTestHetzner } from "./hetzner.ts";
import { startFaultyRoute } from "./postgres.ts";
import { configure, scratchDir } from "./stack.ts";

export const SECRET = "the secret of both replicas";

/** The same settings with another data folder, as on another machine. */
export function elsewhere(env) {
  return { ...env, STACKHAND_DATA_DIR: scratchDir(), STACKHAND_LOG_LEVEL: "info" };
}

/** Two `stackhand serve` processes on a new database, with a client of one key on each. */
export async function startReplicas(postgres, { keySettings, variables, spendLimit = 100 } = {}) {
  const [sim, cloud] = [await startTestCoolify(), await startTestHetzner()];
  cloud.addSshKey({ name: "deploy" });
  const database = await postgres.createDatabase();
  const route = await startFaultyRoute(database);
  const env = configure(
    {
      apps: { provider: "coolify", url: sim.url, token: sim.token },
      prod: { ...hetznerConnection(cloud), spendLimit, allowReveal: true },
    },
    { env: { STACKHAND_DATABASE_URL: route.url, STACKHAND_SECRET: SECRET, ...variables } },
  );
  const [a, b] = await Promise.all([spawnGateway(elsewhere(env)), spawnGateway(elsewhere(env))]);
  const key = await a.makeKey({ name: "agent", ...keySettings });
  const [onA, onB] = [await a.connect(key), await b.connect(key)];
  const writes = () => sim.requests.filter(({ mutating }) => mutating).length;
  return { sim, cloud, database, route, env, key, a, b, onA, onB, writes };
}

/** A client behind a balancer that gives each POST to the next replica. */
export async function connectInTurn(replicas, key, options) {
  let turn = 0;
  const balancer = await startBackend((request, response) => {
    const { method, headers, url: path } = request;
    const { url } = replicas[method === "POST" ? turn++ % replicas.length : 0];
    const forwarded = http.request(url + path, { method, headers, agent: false }, (reply) =>
      pipeline(reply, response.writeHead(reply.statusCode, reply.headers), () => {}),
    );
    request.pipe(forwarded.on("error", () => response.destroy()));
  });
  return connectHttp(`http://${balancer.address}/mcp`, key, options);
}
