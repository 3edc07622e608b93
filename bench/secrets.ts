import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { startCoolify } from "../sandbox/coolify/index.ts";
import { loadConfig } from "../src/config/load.ts";
import { LOCAL_AGENT } from "../src/engine/runtime/caller.ts";
import { Engine } from "../src/engine/runtime/engine.ts";
import { providers } from "../src/providers/registry.ts";
import { callTool } from "../src/tools/call.ts";
import { report } from "./report.ts";

const MB = 2 ** 20;
const secretOf = (length) => randomBytes(length).toString("base64").slice(0, length);

async function busyFor(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** In this process, since only here can garbage be collected before memory is read. */
export async function measure(home: string) {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const held = async () => {
    // Array buffers are given back a moment after the collection that finds them unused.
    for (let round = 0; round < 3; round++) await nextTurn(collect());
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return (heapUsed + arrayBuffers) / MB;
  };

  const coolify = await startCoolify({ seedData: "empty", record: false });
  coolify.addApplication({ name: "shop" });
  const env = {
    HOME: home,
    STACKHAND_DATA_DIR: join(home, "data"),
    STACKHAND_CAPABILITY: "write",
    COOLIFY_URL: coolify.url,
    COOLIFY_TOKEN: coolify.token,
  };
  const engine = new Engine(loadConfig(env, providers), providers);
  const call = async (tool, args, wanted, request = {}) => {
    const result = await callTool(engine, tool, args, { caller: LOCAL_AGENT, ...request });
    if ((result.reason ?? result.outcome) !== wanted) throw new Error(`${tool}: ${result.message}`);
  };
  const dryRun = (count, length, request = {}) => {
    const set = Object.fromEntries(Array.from({ length: count }, (_, at) => [`KEY_${at}`, secretOf(length)]));
    return call("set_env", { targets: ["shop"], set, dry_run: true }, "planned", request);
  };

  try {
    for (let round = 0; round < 3; round++) await dryRun(1, 3000);
    let before = await held();
    for (let round = 0; round < 20; round++) await dryRun(1, 3000);
    report("memory kept after 20 dry runs with a 3 KB key each, MB", (await held()) - before, { most: 2 });

    before = await held();
    report("a dry run with 100 values of 8 KB, CPU ms", await busyFor(() => dryRun(100, 8000)), {
      most: 2000,
    });
    let during = 0;
    const observe = () => {
      collect();
      const { heapUsed, arrayBuffers } = process.memoryUsage();
      during = (heapUsed + arrayBuffers) / MB;
    };
    await dryRun(100, 8000, { observe });
    report("memory that it holds at its end, MB", during - before, { most: 80 });
    report("memory kept after it, MB", (await held()) - before, { most: 2 });

    const nested = Array(12).fill("length(map(&X,`[1,2,3,4,5,6,7,8,9]`))");
    const selections = {
      "doubles its value 22 times": Array(22).fill("[@,@]").join("|"),
      "uses up its steps": nested.reduce((inner, outer) => outer.replace("X", inner), "@"),
    };
    for (const [what, select] of Object.entries(selections)) {
      const refuse = () =>
        call("read_operation", { operation: "coolify.list_applications", select }, "too_large");
      report(`refusing a select that ${what}, CPU ms`, await busyFor(refuse), { most: 1000 });
    }
  } finally {
    await engine.close();
    await coolify.close();
  }
}
