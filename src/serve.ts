import { loadConfig } from "./config/load.ts";
import type { Environment } from "./config/types.ts";
import { toProblem } from "./core/problem.ts";
import { addDashboard } from "./dashboard/dashboard.ts";
import { signInLink } from "./dashboard/link.ts";
import { Engine } from "./engine/runtime/engine.ts";
import { Gateway } from "./gateway/gateway.ts";
import { listen, untilSignalled } from "./gateway/listen.ts";
import { SESSION_LIFETIME_MS } from "./gateway/session.ts";
import { gatewaySettings, localAddressOf, type ServeFlags } from "./gateway/settings.ts";
import { providers } from "./providers/registry.ts";
import type { Store } from "./store/store.ts";

const HOUR_MS = 60 * 60_000;

export async function startGateway(env: Environment, flags: ServeFlags) {
  const config = loadConfig(env, providers, { serving: true });
  const settings = gatewaySettings(config.env, flags);
  const engine = new Engine(config, providers);
  try {
    const store = await engine.store();
    const gateway = new Gateway(engine, store, settings);
    if (settings.dashboard) addDashboard(gateway);
    const listener = await listen(gateway.app, settings);
    const cleanUp = () =>
      deleteExpired(store, settings.auditDays).catch((error: unknown) =>
        engine.log.write("warn", "clean-up failed", {
          message: engine.redactor.text(toProblem(error).message),
        }),
      );
    await cleanUp();
    const hourly = setInterval(cleanUp, HOUR_MS);
    return {
      url: listener.url,
      gateway,
      async close() {
        clearInterval(hourly);
        await listener.close(() => gateway.drain());
        await gateway.close();
        await engine.close();
      },
    };
  } catch (error) {
    await engine.close();
    throw error;
  }
}

/** Serves until a signal arrives, then lets running writes reach the journal. */
export async function serveHttp(
  env: Environment,
  flags: ServeFlags,
  { showLink = false, program = "stackhand" } = {},
): Promise<void> {
  const signalled = untilSignalled();
  const { url, gateway, close } = await startGateway(env, flags);
  const { engine, store, settings } = gateway;
  await engine.log.write("info", "listening", { url: `${url}/mcp` });
  if ((await store.keys.list()).length === 0) {
    await engine.log.write("warn", "no keys", {
      message: `No key exists yet, so /mcp refuses every request. Run: ${program} keys create --name <name> --capability read`,
    });
  }
  if (showLink && settings.dashboard) {
    const address = localAddressOf({ ...settings, port: Number(new URL(url).port) || settings.port });
    console.error(`Open the dashboard with this one-time link: ${await signInLink(store, new URL(address))}`);
  }
  await signalled;
  await engine.log.write("info", "stopping", {});
  await close();
}

async function deleteExpired(store: Store, auditDays: number): Promise<void> {
  await store.audit.forgetBefore(Date.now() - auditDays * 24 * HOUR_MS);
  await store.endedSessions.forgetBefore(Date.now() - SESSION_LIFETIME_MS);
  await store.signIns.forgetExpired();
}
