import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { startCoolify } from "../sandbox/coolify/index.ts";
import { peer, stackhand } from "./commands.ts";
import { FIFTY_NAMES } from "./names.ts";
import { report } from "./report.ts";
import { using } from "./server.ts";

export async function measure(home: string) {
  const coolify = await startCoolify({ seedData: "empty", record: false });
  const add = (name: string) => coolify.addApplication({ name, fqdn: `https://${name}.example.com` });
  const ours = stackhand(home, { COOLIFY_URL: coolify.url, COOLIFY_TOKEN: coolify.token });
  try {
    for (const name of FIFTY_NAMES) add(name);
    const theirs = await listTokens(peer(home, coolify), "list_applications", {});
    report("50 applications, tokens", await listTokens(ours, "find", { kind: "application" }), {
      theirs,
      most: 2200,
    });

    for (let index = FIFTY_NAMES.length; index < 5000; index++) add(`app-${index}`);
    await using(ours, measurePaging);
  } finally {
    await coolify.close();
  }
}

async function listTokens(command, tool, args) {
  const text = await using(command, (server) => server.call(tool, args));
  if (!FIFTY_NAMES.every((name) => text.includes(`${name}.example.com`)))
    throw new Error(`${tool} left applications out.`);
  return countTokens(text);
}

async function measurePaging(server) {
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
  report(`5,000 applications: largest of ${pages.length} pages, bytes`, largest, { most: 8192 });
  report("5,000 applications: first page, ms", pages[0].ms);
  report("5,000 applications: second page, ms", pages[1].ms);
}
