import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { EVERY_PROVIDER, peer, stackhand } from "./commands.ts";
import { median, report } from "./report.ts";
import { using } from "./server.ts";

const STARTS = 21;

export async function measure(home: string) {
  const config = join(home, "config.json");
  writeFileSync(config, JSON.stringify({ connections: { files: { provider: "mcp", command: "unused" } } }));
  const ours = (capability) => stackhand(home, { ...EVERY_PROVIDER, STACKHAND_CONFIG: config }, capability);
  const tokens = (command) =>
    using(
      command,
      ({ tools, instructions }) => countTokens(JSON.stringify(tools)) + countTokens(instructions),
    );
  const theirs = await tokens(peer(home));
  report("tool list and instructions at full, tokens", await tokens(ours("full")), { theirs, most: 2200 });
  report("tool list and instructions at read, tokens", await tokens(ours("read")), { most: 1700 });

  const starts = { ours: [], theirs: [] };
  const start = (command) => using(command, (server) => ({ ms: server.startMs, mb: server.residentMb() }));
  // In turns, so that a busy moment costs both alike.
  for (let round = 0; round < STARTS; round++) {
    starts.ours.push(await start(ours("full")));
    starts.theirs.push(await start(peer(home)));
  }
  const medians = (key) => [starts.ours, starts.theirs].map((runs) => median(runs.map((run) => run[key])));
  const [[ms, theirMs], [mb, theirMb]] = [medians("ms"), medians("mb")];
  report("spawn to tools/list, ms", ms, { theirs: theirMs });
  report("the same, as a share of the peer's", ms / theirMs, { most: 0.5 });
  report("resident memory then, MB", mb, { theirs: theirMb, most: theirMb });
}
