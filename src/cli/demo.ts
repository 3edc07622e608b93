import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startDemo } from "../../sandbox/demo.ts";
import { startWiki } from "../../sandbox/wiki.ts";
import type { Environment } from "../config/types.ts";
import { Problem } from "../core/problem.ts";
import { liveADay } from "./demo-day.ts";
import { findKeptDemo, keepDemo } from "./demo-kept.ts";
import { paint } from "./terminal.ts";
import { giveTour } from "./tour.ts";

const SIMULATED = "This is a demo: every provider is simulated, and nothing real is read or changed.";
const AFRESH = `${SIMULATED} Each run starts afresh, unless "stackhand demo up" is running.`;
const JOINED = `${SIMULATED} It uses the stack that "stackhand demo up" keeps.`;

type RunCommand = (argv: string[], env: Environment) => Promise<number>;

/** Runs a command, or the tour, against the sandbox. None of the user's settings or changes is used. */
export async function runDemo(command: string[], userEnv: Environment, run: RunCommand): Promise<number> {
  const [name, ...rest] = command;
  // The one setting that carries over, so that the demo can show what each capability allows.
  const capability = { STACKHAND_CAPABILITY: userEnv.STACKHAND_CAPABILITY };
  const kept = name === undefined ? undefined : await findKeptDemo(userEnv);
  if (name === "up") {
    if (rest.length > 0) throw new Problem("invalid_arguments", '"stackhand demo up" takes no arguments.');
    if (kept) throw new Problem("conflict", "A demo is already up. End it with Ctrl-C where it runs.");
  }
  // Standard output belongs to the command: it may be JSON, or MCP.
  if (kept) {
    console.error(paint("yellow", JOINED));
    return run(command, { ...kept, ...capability });
  }

  const folder = await mkdtemp(join(tmpdir(), "stackhand-demo-"));
  const sandbox = await startDemo();
  // Only a gateway lives long enough for anyone to look at a bridge, or at what agents did before.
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
      return await giveTour(env, sandbox.cutPower);
    }
    if (name === "up") {
      console.log(paint("yellow", SIMULATED));
      sandbox.cutPower();
      await keepDemo(userEnv, { env, port: Number(new URL(sandbox.connections.apps.url).port) });
      return 0;
    }
    console.error(paint("yellow", AFRESH));
    if (wiki) await liveADay(env, sandbox.cutPower);
    return await run(command, { ...env, ...capability });
  } finally {
    await Promise.all([sandbox.close(), wiki?.close()]);
    await rm(folder, { recursive: true, force: true });
  }
}
