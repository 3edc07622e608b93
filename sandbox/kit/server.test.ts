import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { type ServerOptions, startFaultProxy, startServer } from "./index.ts";
import { createRouter } from "./router.ts";
import { Scheduler } from "./scheduler.ts";

async function startCounter(options?: ServerOptions) {
  const counter = { runs: 0 };
  const sim = await startServer(
    ({ method }) => ({
      route: "/count",
      mutating: method === "POST",
      run: () => ({
        handled: true,
        reply: { status: 200, body: { runs: ++counter.runs }, trailers: { etag: "v1" } },
      }),
    }),
    options,
  );
  onTestFinished(sim.close);
  const post = () => fetch(`${sim.url}/count`, { method: "POST" });
  return { sim, counter, post };
}

describe("the record", () => {
  it("keeps the raw path, the query and the parsed body", async () => {
    const { sim } = await startCounter();
    await fetch(`${sim.url}/a%2Fb?x=1&x=2&y=3`, { method: "POST", body: '{"a":1}' });
    expect(sim.requests).toMatchObject([
      {
        path: "/a%2Fb",
        query: { x: ["1", "2"], y: "3" },
        body: { a: 1 },
        mutating: true,
        handled: true,
        status: 200,
      },
    ]);
  });

  it("can be turned off", async () => {
    const { sim, post } = await startCounter({ record: false });
    await post();
    expect(sim.requests).toEqual([]);
  });
});

describe("faults", () => {
  it("fire on the matching requests only, after skip and for times", async () => {
    const { sim, counter, post } = await startCounter();
    sim.inject({
      kind: "reply",
      status: 503,
      body: "down",
      path: /count/g,
      mutating: true,
      skip: 1,
      times: 2,
    });
    await fetch(`${sim.url}/count`);
    for (let sent = 0; sent < 4; sent++) await post();
    expect(sim.requests.map(({ status }) => status)).toEqual([200, 200, 503, 503, 200]);
    expect(counter.runs).toBe(3);
  });

  it.each([
    ["drop", false],
    ["drop", true],
    ["cut", false],
    ["cut", true],
  ] as const)("%s spoils the reply, with apply %s", async (kind, apply) => {
    const { sim, counter, post } = await startCounter();
    sim.inject({ kind, apply });
    await expect(post().then((response) => response.text())).rejects.toThrow();
    expect([counter.runs, sim.requests[0]?.handled]).toEqual([Number(apply), apply]);
  });

  it("announce a hit between the change and its reply, and close ends the hang", async () => {
    const { sim, counter, post } = await startCounter();
    const { hit } = sim.inject({ kind: "hang", apply: true });
    const rejected = expect(post()).rejects.toThrow();
    await hit;
    expect([counter.runs, sim.requests[0]?.status]).toEqual([1, undefined]);
    await sim.close();
    await rejected;
  });

  it("delay the handler, and can be cleared", async () => {
    const { sim, counter, post } = await startCounter();
    const { hit } = sim.inject({ kind: "delay", ms: 50 });
    const pending = post();
    await hit;
    expect(counter.runs).toBe(0);
    expect((await pending).status).toBe(200);

    sim.inject({ kind: "drop", times: Number.POSITIVE_INFINITY });
    sim.clearFaults();
    expect((await post()).status).toBe(200);
  });
});

describe("the fault proxy", () => {
  it("rewrites Host, keeps trailers and can lose the reply to an applied write", async () => {
    const { sim, counter } = await startCounter();
    const proxy = await startFaultProxy(sim.url);
    onTestFinished(proxy.close);

    const [response] = (await once(request(`${proxy.url}/count?a=1`).end(), "response")) as [IncomingMessage];
    expect([await text(response), response.trailers.etag]).toEqual(['{"runs":1}', "v1"]);
    expect(sim.requests[0]).toMatchObject({ query: { a: "1" }, headers: { host: new URL(sim.url).host } });

    proxy.inject({ kind: "drop", mutating: true, apply: true });
    await expect(fetch(proxy.url, { method: "POST", body: "[1]" })).rejects.toThrow();
    expect([counter.runs, sim.requests[1]?.body]).toEqual([2, [1]]);
  });
});

it("routes to the most literal template, and lets an unescaped id change the route", () => {
  const match = createRouter(["/apps/{id}", "/apps/new", "/keys"].map((path) => ({ method: "GET", path })));
  expect(match("GET", "/apps/new")?.route.path).toBe("/apps/new");
  expect(match("GET", "/apps/a%20b")?.params).toEqual({ id: "a b" });
  expect(match("GET", "/apps/..%2Fkeys")?.route.path).toBe("/keys");
  expect(match("POST", "/keys")).toBeUndefined();
});

it("runs chained jobs at the times they were due, however late it is asked", () => {
  const jobs = new Scheduler();
  const began = jobs.now;
  const ran: number[] = [];
  jobs.after(60_000, () => jobs.after(60_000, () => ran.push(jobs.now - began)));
  jobs.advance(100_000);
  expect(ran).toEqual([]);
  jobs.advance(900_000);
  expect(ran).toEqual([120_000]);
});
