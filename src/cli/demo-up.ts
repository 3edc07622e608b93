import { once } from "node:events";
import { access, lstat, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import * as z from "zod";
import { dataFolder } from "../config/paths.ts";
import type { Environment } from "../config/types.ts";

const WELCOME = `The stack is up, and the blog is down. Until Ctrl-C, demo commands in other terminals share it:

  stackhand demo diagnose blog.example.com
  stackhand demo mcp      # the command for an MCP client; with STACKHAND_CAPABILITY=write its agent needs approval
  stackhand demo approve  # use this when that agent says "stackhand approve"
  stackhand demo serve    # the dashboard`;

/** The content of `demo.json`: the running demo's settings, and a port that is open as long as it runs. */
const DEMO_FILE = z.object({
  env: z.object({ STACKHAND_CONFIG: z.string(), STACKHAND_DATA_DIR: z.string() }).catchall(z.string()),
  port: z.int(),
});

/** The file is in the data folder. In the temporary folder, another user could plant settings that run a command. */
function demoFilePath(userEnv: Environment): string {
  return join(dataFolder(userEnv), "demo.json");
}

/** Lets other commands find this demo, until a signal ends it. */
export async function shareDemo(userEnv: Environment, demo: z.infer<typeof DEMO_FILE>): Promise<void> {
  const path = demoFilePath(userEnv);
  const ended = new Promise((end) => process.once("SIGINT", end).once("SIGTERM", end).once("SIGHUP", end));
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(path, JSON.stringify(demo), { mode: 0o600 });
  console.log(WELCOME);
  await ended;
  await rm(path, { force: true });
}

/** The settings of the demo that is up, if there is one. */
export async function findRunningDemo(userEnv: Environment): Promise<Environment | undefined> {
  try {
    const { env, port } = DEMO_FILE.parse(JSON.parse(await readFile(demoFilePath(userEnv), "utf8")));
    // The file can outlive the demo's folder, which another user could then recreate.
    const { uid } = await lstat(dirname(env.STACKHAND_CONFIG));
    if (process.getuid && uid !== process.getuid()) return undefined;
    await access(env.STACKHAND_CONFIG);
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    socket.destroy();
    return env;
  } catch {
    // There is no file, or the demo was killed before it could delete the file.
    return undefined;
  }
}
