import { startCoolify } from "../sandbox/coolify/index.ts";
import { startServer } from "../sandbox/kit/server.ts";
import { signInToPeer, startPeer, startStackhand } from "./gateway-servers.ts";
import { FIFTY_NAMES } from "./names.ts";
import { median, report, timed } from "./report.ts";

const AT_ONCE = 8;
const ROUNDS = 5;
const ROUND_MS = 4000;
const LIST_PATH = "/api/v1/applications";

export async function measure(home: string) {
  const upstream = await startUpstream();
  const servers = [];
  const started = (server) => {
    servers.push(server);
    return server;
  };
  try {
    await measureSessions(started(await startStackhand(home, upstream)));
    const ours = started(await startStackhand(home, upstream));
    await measureLists(upstream, ours, started(await startPeer(home, upstream)));
  } finally {
    for (const server of servers) await server.stop();
    await upstream.close();
  }
}

/** Replays the simulator's replies, so that making them takes no time from the servers, and counts the lists. */
async function startUpstream() {
  const coolify = await startCoolify({ seedData: "empty" });
  for (const name of FIFTY_NAMES) coolify.addApplication({ name, fqdn: `https://${name}.example.com` });
  const replies = new Map();
  for (const path of [LIST_PATH, "/api/v1/teams/current"]) {
    const reply = await fetch(coolify.url + path, { headers: { authorization: `Bearer ${coolify.token}` } });
    const body = Buffer.from(await reply.arrayBuffer());
    replies.set(path, { status: reply.status, headers: { "content-type": "application/json" }, body });
  }
  await coolify.close();

  let lists = 0;
  const replay = ({ path }) => {
    if (path === LIST_PATH) lists++;
    const reply = replies.get(path) ?? { status: 404 };
    return { route: path, mutating: false, run: () => ({ reply, handled: true }) };
  };
  return { ...(await startServer(replay, { record: false })), token: coolify.token, lists: () => lists };
}

/** Keeps `AT_ONCE` requests in flight while `goOn` holds for the number sent, and returns that number. */
async function load(request: () => Promise<void>, goOn: (sent: number) => boolean): Promise<number> {
  let sent = 0;
  const client = async () => {
    while (goOn(sent)) {
      sent++;
      await request();
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, client));
  return sent;
}

async function measureSessions(server) {
  const params = {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "bench", version: "0" },
  };
  const initialize = async () => {
    const { headers } = await server.post("/mcp", server.key, { method: "initialize", params });
    if (!headers["mcp-session-id"]) throw new Error("initialize opened no session.");
  };
  const usageAfter = async (count) => {
    await load(initialize, (sent) => sent < count);
    return server.usage({ collect: true });
  };
  const early = await usageAfter(1000);
  const late = await usageAfter(99_000);
  report("heap after 1,000 initialize requests, MB", early.heapMb);
  report("heap after 100,000, MB", late.heapMb, { most: early.heapMb + 10 });
  report("resident memory after 1,000, MB", early.residentMb);
  report("resident memory after 100,000, MB", late.residentMb);
}

function lister(server, path, token, params) {
  return async () => {
    const { body } = await server.post(path, token, { method: "tools/call", params });
    if (!FIFTY_NAMES.every((name) => body.includes(`${name}.example.com`)))
      throw new Error(`${params.name} left applications out: ${body.slice(0, 300)}`);
  };
}

async function runRound(upstream, server, list) {
  const [before, listsBefore] = [await server.usage(), upstream.lists()];
  const end = performance.now() + ROUND_MS;
  let calls = 0;
  const ms = await timed(async () => {
    calls = await load(list, () => performance.now() < end);
  });
  if (upstream.lists() - listsBefore < calls) throw new Error("Some lists came from a cache.");
  return { rate: (calls / ms) * 1000, cpuMs: ((await server.usage()).cpuMs - before.cpuMs) / calls };
}

async function measureLists(upstream, stackhand, peer) {
  const find = { name: "find", arguments: { kind: "application" } };
  const ourList = lister(stackhand, "/mcp/uncached", upstream.token, find);
  const peerToken = await signInToPeer(peer, upstream.token);
  const theirList = lister(peer, "/mcp", peerToken, { name: "list_applications", arguments: {} });

  const pairs = [];
  // In turns, so that a busy moment costs both alike. A first round warms up: a slow start would hide a fall.
  for (let round = 0; round <= ROUNDS; round++) {
    const ours = await runRound(upstream, stackhand, ourList);
    const theirs = await runRound(upstream, peer, theirList);
    if (round === 0) continue;
    pairs.push({ ours, theirs });
    report(`uncached lists of 50 a second, round ${round}`, ours.rate, { theirs: theirs.rate });
  }
  const typical = (of) => median(pairs.map(of));
  report(
    "the same, as a multiple of the peer's (median)",
    typical(({ ours, theirs }) => ours.rate / theirs.rate),
    { least: 5 },
  );
  report(
    "CPU time for one list, ms",
    typical(({ ours }) => ours.cpuMs),
    { theirs: typical(({ theirs }) => theirs.cpuMs) },
  );

  const lastToFirst = (side, figure) => pairs.at(-1)[side][figure] / pairs[0][side][figure];
  // A tenth is left for noise.
  report("rate in round 5, as a share of round 1", lastToFirst("ours", "rate"), {
    theirs: lastToFirst("theirs", "rate"),
    least: 0.9,
  });
  report("CPU time for one list in round 5, as a share of round 1", lastToFirst("ours", "cpuMs"), {
    theirs: lastToFirst("theirs", "cpuMs"),
  });
}
