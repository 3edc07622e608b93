import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { stackhand } from "./commands.ts";
import { median, report, timed } from "./report.ts";
import { using } from "./server.ts";

const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const WARM_UP = 200;
const CALLS = 1000;

export async function measure(home: string): Promise<void> {
  const server = (effect) => ({
    provider: "mcp",
    command: process.execPath,
    args: [EVERYTHING],
    tools: { echo: effect },
  });
  const config = join(home, "config.json");
  writeFileSync(config, JSON.stringify({ connections: { reads: server("read"), writes: server("write") } }));

  await using({ script: EVERYTHING, args: [], env: {} }, (direct) =>
    using(stackhand(home, { STACKHAND_CONFIG: config }, "write"), async (bridge) => {
      const args = { message: "hello" };
      const ways = [
        () => direct.call("echo", args),
        () => bridge.call("read_operation", { operation: "mcp.reads.echo", args }),
        () => bridge.call("write_operation", { operation: "mcp.writes.echo", args }),
      ];
      // In turns, so that whatever else the machine does weighs on all alike.
      const times = ways.map(() => []);
      for (let call = 0; call < WARM_UP + CALLS; call++) {
        for (const [index, way] of ways.entries()) times[index].push(await timed(way));
      }
      const [own, read, write] = times.map((each) => median(each.slice(WARM_UP)));
      report("bridge: a direct call, ms", own);
      report("bridge: added to a read, ms", read - own, { most: 5 });
      report("bridge: added to a write, with its journal, ms", write - own, { most: 5 });
    }),
  );
}
