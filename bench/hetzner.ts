import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { startHetzner } from "../sandbox/hetzner/index.ts";
import { seedDemo } from "../sandbox/hetzner/seed.ts";
import { stackhand } from "./commands.ts";
import { FIFTY_NAMES } from "./names.ts";
import { median, report, timed } from "./report.ts";
import { using } from "./server.ts";

const ROUNDS = 5;

export async function measure(home: string) {
  await withHetzner({}, (hetzner) => measureTokens(home, hetzner));
  await withHetzner({ latencyMs: 100 }, (hetzner) => measureFanOut(home, hetzner));
  await withHetzner({ actionMs: 60_000 }, (hetzner) => measureRequests(home, hetzner));
}

async function withHetzner(options, work) {
  const hetzner = await startHetzner(options);
  try {
    await work(hetzner);
  } finally {
    await hetzner.close();
  }
}

function reaching(home, { cloudUrl, accountUrl }, projects) {
  const tokens = Object.fromEntries(
    projects.map(({ token }, index) => [`HETZNER_TOKEN_PROD${index || ""}`, token]),
  );
  return stackhand(home, { HCLOUD_ENDPOINT: cloudUrl, HETZNER_ENDPOINT: accountUrl, ...tokens }, "write");
}

function measureTokens(home, hetzner) {
  const servers = FIFTY_NAMES.map((name) => hetzner.addServer({ name }));
  return using(reaching(home, hetzner, [hetzner]), async ({ call }) => {
    const text = await call("find", { kind: "server" });
    const { columns, rows } = JSON.parse(text).data;
    const complete = rows.filter((row) =>
      ["type", "location", "ip"].every((name) => row[columns.indexOf(name)]),
    );
    if (complete.length !== servers.length) throw new Error("find left servers or their facts out.");
    report("50 servers with type, location and IP, tokens", countTokens(text), { most: 2000 });
    const prices = await call("read_operation", {
      operation: "hetzner.get_pricing",
      args: { type: "cx23", location: "fsn1" },
    });
    report("the price of one type in one location, tokens", countTokens(prices), { most: 300 });
  });
}

/** Each round is a new process with an empty cache. Its first call loads the provider, and is not timed. */
async function measureFanOut(home, hetzner) {
  const projects = [hetzner, ...Array.from({ length: 9 }, () => hetzner.addProject())];
  for (const project of projects) seedDemo(project);
  const find = (some) =>
    using(reaching(home, hetzner, some), async ({ call }) => {
      await call("search_operations", { query: "hetzner.get_server" });
      return timed(async () => {
        const { total, unchecked } = JSON.parse(await call("find", { query: "web-1" }));
        if (unchecked || total < some.length) throw new Error("find missed a project.");
      });
    });

  const [one, ten] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    one.push(await find([hetzner]));
    ten.push(await find(projects));
  }
  report("find in one project at 100 ms a request, ms", median(one));
  report("find in ten projects, as a multiple of that", median(ten) / median(one), { most: 2 });
}

function measureRequests(home, hetzner) {
  seedDemo(hetzner);
  const sent = () => hetzner.cloud.requests.length + hetzner.account.requests.length;
  const requestsOf = async (work) => {
    const before = sent();
    await work();
    return sent() - before;
  };
  return using(reaching(home, hetzner, [hetzner]), async ({ call }) => {
    const repeat = async () => {
      for (let index = 0; index < 20; index++) await call("find", { query: "web" });
    };
    report("Hetzner requests for 20 finds in a row", await requestsOf(repeat), { most: 60 });
    const attach = async () => {
      const { outcome } = JSON.parse(
        await call("write_operation", {
          operation: "hetzner.attach_volume",
          args: { id: "old-uploads", server: "web-1" },
          wait: 90,
        }),
      );
      if (outcome !== "ok") throw new Error(`The wait ended as ${outcome}.`);
    };
    report("Hetzner requests for a write that takes one minute", await requestsOf(attach), { most: 60 });
  });
}
