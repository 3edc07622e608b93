import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { startCoolify } from "../sandbox/coolify/index.ts";
import { type ServerCommand, startServer } from "./server.ts";

const STARTS = 21;
const PRODUCTS = [
  "shop",
  "billing",
  "search",
  "accounts",
  "newsletter",
  "support",
  "inventory",
  "reports",
  "media",
  "status",
];
const PARTS = ["web", "api", "admin", "worker", "staging"];

const home = mkdtempSync(join(tmpdir(), "stackhand-bench-"));
const coolify = await startCoolify({ estate: "empty", record: false });
const addApplication = (name: string) =>
  coolify.addApplication({ name, fqdn: `https://${name}.example.com` });

// With Caddy configured too, so that every tool is listed. Listing contacts no upstream.
const stackhand = (capability: string): ServerCommand => ({
  script: "dist/stackhand.js",
  args: ["mcp"],
  env: {
    HOME: home,
    COOLIFY_URL: coolify.url,
    COOLIFY_TOKEN: coolify.token,
    CADDY_ADMIN_URL: "http://127.0.0.1:1",
    STACKHAND_CAPABILITY: capability,
  },
});
const peer: ServerCommand = {
  script: "node_modules/@masonator/coolify-mcp/dist/index.js",
  args: [],
  env: { HOME: home, COOLIFY_BASE_URL: coolify.url, COOLIFY_ACCESS_TOKEN: coolify.token },
};

async function using<Value>(
  command: ServerCommand,
  measure: (server: Awaited<ReturnType<typeof startServer>>) => Value,
) {
  const server = await startServer(command);
  try {
    return await measure(server);
  } finally {
    await server.stop();
  }
}

const rows = [];
function report(measure: string, ours: number, theirs: number | undefined, most: number | undefined) {
  const round = (value) => (value === undefined ? "" : Number(value.toFixed(value < 100 ? 2 : 0)));
  const met = most === undefined ? "" : ours <= most;
  rows.push({ measure, stackhand: round(ours), "coolify-mcp": round(theirs), "at most": round(most), met });
}

async function measureToolList() {
  const tokens = (command) =>
    using(
      command,
      ({ tools, instructions }) => countTokens(JSON.stringify(tools)) + countTokens(instructions),
    );
  const theirs = await tokens(peer);
  report("tool list and instructions at full, tokens", await tokens(stackhand("full")), theirs, 3000);
  report("tool list and instructions at read, tokens", await tokens(stackhand("read")), undefined, 1700);
}

async function measureStart() {
  const starts = { ours: [], theirs: [] };
  const start = (command) => using(command, (server) => ({ ms: server.startMs, mb: server.residentMb() }));
  // In turns, so that a busy moment costs both alike.
  for (let round = 0; round < STARTS; round++) {
    starts.ours.push(await start(stackhand("full")));
    starts.theirs.push(await start(peer));
  }
  const median = (runs, key) => runs.map((run) => run[key]).sort((a, b) => a - b)[Math.floor(STARTS / 2)];
  const [ms, theirMs, mb, theirMb] = ["ms", "mb"].flatMap((key) => [
    median(starts.ours, key),
    median(starts.theirs, key),
  ]);
  report("spawn to tools/list, ms", ms, theirMs, undefined);
  report("the same, as a share of the peer's", ms / theirMs, 1, 0.6);
  report("resident memory then, MB", mb, theirMb, theirMb);
}

async function measureFifty() {
  const names = PRODUCTS.flatMap((product) => PARTS.map((part) => `${product}-${part}`));
  for (const name of names) addApplication(name);
  const tokens = async (command, tool, args) => {
    const text = await using(command, (server) => server.call(tool, args));
    if (!names.every((name) => text.includes(`${name}.example.com`)))
      throw new Error(`${tool} left applications out.`);
    return countTokens(text);
  };
  const theirs = await tokens(peer, "list_applications", {});
  report(
    "50 applications, tokens",
    await tokens(stackhand("read"), "find", { kind: "application" }),
    theirs,
    2200,
  );
}

async function measureFiveThousand() {
  for (let index = coolify.state.applications.length; index < 5000; index++) addApplication(`app-${index}`);
  await using(stackhand("read"), async (server) => {
    const pages = [];
    const refs = new Set();
    let cursor = "";
    do {
      const startedAt = performance.now();
      const text = await server.call("find", { kind: "application", cursor });
      pages.push({ bytes: Buffer.byteLength(text), ms: performance.now() - startedAt });
      const result = JSON.parse(text);
      for (const [ref] of result.data.rows) refs.add(ref);
      cursor = result.cursor;
    } while (cursor);
    if (refs.size !== 5000) throw new Error(`Paging gave ${refs.size} of 5,000 applications.`);
    const largest = Math.max(...pages.map(({ bytes }) => bytes));
    report(`5,000 applications: largest of ${pages.length} pages, bytes`, largest, undefined, 8192);
    report("5,000 applications: first page, ms", pages[0].ms, undefined, undefined);
    report("5,000 applications: second page, ms", pages[1].ms, undefined, undefined);
  });
}

try {
  await measureToolList();
  await measureStart();
  await measureFifty();
  await measureFiveThousand();
} finally {
  await coolify.close();
  rmSync(home, { recursive: true, force: true });
}
console.log(`Node ${process.version}, ${cpus().length} cores, ${cpus()[0]?.model}`);
console.table(rows);
process.exitCode = rows.some(({ met }) => met === false) ? 1 : 0;
