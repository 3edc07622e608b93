import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startDemo } from "../../sandbox/demo.ts";
import { startWiki } from "../../sandbox/wiki.ts";
import type { Environment } from "../config/types.ts";
import { Problem } from "../core/problem.ts";
import { seedDemoHistory } from "./demo-history.ts";
import { findRunningDemo, shareDemo } from "./demo-up.ts";
import { paint } from "./terminal.ts";
import { runTour } from "./tour.ts";

const SIMULATED = "This is a demo: every provider is simulated, and nothing real is read or changed.";
const NEW_STACK_NOTICE = `${SIMULATED} Each run starts from the same data, unless "stackhand demo up" is running.`;
const SHARED_STACK_NOTICE = `${SIMULATED} It uses the stack of the running "stackhand demo up".`;

type RunCommand = (argv: string[], env: Environment) => Promise<number>;

/** Runs a command, or the tour, against the sandbox. None of the user's settings or changes is used. */
export async function runDemo(command: string[], userEnv: Environment, run: RunCommand): Promise<number> {
  const [name, ...rest] = command;
  // The one setting that carries over, so that the demo can show what each capability allows.
  const capability = { STACKHAND_CAPABILITY: userEnv.STACKHAND_CAPABILITY };
  const running = name === undefined ? undefined : await findRunningDemo(userEnv);
  if (name === "up") {
    if (rest.length > 0) throw new Problem("invalid_arguments", '"stackhand demo up" takes no arguments.');
    if (running) throw new Problem("conflict", "A demo is already up. Stop it with Ctrl-C in its terminal.");
  }
  // Standard output belongs to the command: it may be JSON, or MCP.
  if (running) {
    console.error(paint("yellow", SHARED_STACK_NOTICE));
    return run(command, { ...running, ...capability });
  }

  const folder = await mkdtemp(join(tmpdir(), "stackhand-demo-"));
  const sandbox = await startDemo();
  // Only `serve` runs long enough for the user to see a bridged server and the agents' history.
  const wiki = name === "serve" ? await startWiki() : undefined;
  const bridges = wiki && { wiki: { provider: "mcp", url: wiki.url, trustAnnotations: true } };
  try {
    const env = {
      STACKHAND_CONFIG: join(folder, "config.json"),
      STACKHAND_DATA_DIR: join(folder, "data"),
      STACKHAND_PROBES: "off",
      ...sandbox.env,
    };
    await writeFile(
      env.STACKHAND_CONFIG,
      JSON.stringify({ version: 1, capability: "full", connections: { ...sandbox.connections, ...bridges } }),
    );

    if (name === undefined) {
      console.log(paint("yellow", SIMULATED));
      return await runTour(env, sandbox.cutPower);
    }
    if (name === "up") {
      console.log(paint("yellow", SIMULATED));
      sandbox.cutPower();
      await shareDemo(userEnv, { env, port: Number(new URL(sandbox.connections.apps.url).port) });
      return 0;
    }
    console.error(paint("yellow", NEW_STACK_NOTICE));
    if (wiki) await seedDemoHistory(env, sandbox.cutPower);
    return await run(command, { ...env, ...capability });
  } finally {
    await Promise.all([sandbox.close(), wiki?.close()]);
    await rm(folder, { recursive: true, force: true });
  }
}
