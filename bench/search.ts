import { readFileSync } from "node:fs";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { startHub } from "../sandbox/hub/index.ts";
import { EVERY_PROVIDER, stackhand } from "./commands.ts";
import { median, report } from "./report.ts";
import { using } from "./server.ts";

/** The ranking is tuned on the first set only. `SHOW_MISSES=tuning` prints what that set gets wrong. */
const SETS = ["tuning", "held-out", "held-out-workflows"];

export async function measure(home: string) {
  // A search asks the Hub which tools the key sees. The other providers are not contacted.
  const hub = await startHub();
  const env = { ...EVERY_PROVIDER, HUB_MCP_URL: hub.endpoint, HUB_MCP_API_KEY: hub.token };
  try {
    await using(stackhand(home, env, "full"), measureRanking);
  } finally {
    await hub.close();
  }
}

async function measureRanking({ call }) {
  const tokens = [];
  for (const set of SETS) {
    const queries = JSON.parse(readFileSync(`bench/search/${set}.json`, "utf8"));
    const ranks = [];
    for (const { query, expected } of queries) {
      const text = await call("search_operations", { query });
      const { data, unchecked } = JSON.parse(text);
      if (unchecked) throw new Error(`A connection was left out: ${unchecked[0].message}`);
      const ids = data.rows?.map(([id]) => id) ?? [data.id];
      const rank = ids.findIndex((id) => expected.includes(id));
      if (rank !== 0 && process.env.SHOW_MISSES === set) console.log(query, expected, rank, ids.slice(0, 2));
      ranks.push(rank);
      tokens.push(countTokens(text));
    }
    const share = (fits) => (100 * ranks.filter(fits).length) / ranks.length;
    const name = `${queries.length} ${set} queries`;
    report(
      `${name}, % right at the first place`,
      share((rank) => rank === 0),
      { least: 85 },
    );
    report(
      `${name}, % right in the first five`,
      share((rank) => rank >= 0),
      { least: 95 },
    );
  }
  report("five hits, median tokens", median(tokens));
  report("five hits, most tokens", Math.max(...tokens), { most: 500 });
}
