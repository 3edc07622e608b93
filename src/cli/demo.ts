import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startDemo } from "../../sandbox/demo.ts";
import { startWiki } from "../../sandbox/wiki.ts";
import type { Environment } from "../config/types.ts";
import { liveADay } from "./demo-day.ts";
import { paint } from "./terminal.ts";
import { giveTour } from "./tour.ts";

const NOTICE =
  "This is a demo: every provider below is simulated, inside this process. Nothing real is read or changed, " +
  "and each run starts afresh.";

type RunCommand = (argv: string[], env: Environment) => Promise<number>;

/** Runs a command, or the tour, against the sandbox. None of the user's settings or state is used. */
export async function runDemo(command: string[], run: RunCommand): Promise<number> {
  const folder = await mkdtemp(join(tmpdir(), "stackhand-demo-"));
  const sandbox = await startDemo();
  // Only a gateway lives long enough for anyone to look at a bridge, or at what agents did before.
  const wiki = command[0] === "serve" ? await startWiki() : undefined;
  const bridges = wiki && { wiki: { provider: "mcp", url: wiki.url, trustAnnotations: true } };
  try {
    const env = {
      STACKHAND_CONFIG: join(folder, "config.json"),
      STACKHAND_DATA_DIR: join(folder, "data"),
      STACKHAND_PROBES: "off",
      // The one setting that carries over, so that the demo can show what each capability allows.
      STACKHAND_CAPABILITY: process.env.STACKHAND_CAPABILITY,
      ...sandbox.env,
    };
    await writeFile(
      env.STACKHAND_CONFIG,
      JSON.stringify({ version: 1, capability: "full", connections: { ...sandbox.connections, ...bridges } }),
    );

    if (command.length === 0) {
      console.log(paint("yellow", NOTICE));
      return await giveTour({ ...env, STACKHAND_CAPABILITY: undefined }, sandbox.cutPower);
    }
    // Standard output belongs to the command: it may be JSON, or MCP.
    console.error(paint("yellow", NOTICE));
    if (wiki) await liveADay({ ...env, STACKHAND_CAPABILITY: undefined }, sandbox.cutPower);
    return await run(command, env);
  } finally {
    await Promise.all([sandbox.close(), wiki?.close()]);
    await rm(folder, { recursive: true, force: true });
  }
}
