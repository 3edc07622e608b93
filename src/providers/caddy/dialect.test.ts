import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import {
  caddyPrograms,
  openCaddy,
  plainServer,
  startBackend,
  startCaddy,
  textRoute,
} from "../../../test/support/caddy.ts";
import { openStack } from "../../../test/support/stack.ts";

const withAdmin = (admin) => (ports) => ({ ...plainServer([])(ports), admin });
const REDIRECT = { domain: "a.test", to: "https://b.test" };

/** A stack whose Caddy is a stand-in, for what the real one cannot be made to do on demand. */
async function openFake(listener, settings) {
  const { address } = await startBackend(listener);
  const edge = { provider: "caddy", persist: "resume", url: `http://${address}`, ...settings };
  return openStack({ edge }, { env: { STACKHAND_PROBES: "off" } });
}

describe.each(caddyPrograms)("reaching Caddy $version", (program) => {
  test.each([
    ["a Unix socket", { json: withAdmin({}), socket: true }],
    ["enforce_origin", { json: withAdmin({ enforce_origin: true }) }],
  ])("reads, writes and undoes with %s", async (_, setup) => {
    const { caddy, write, undo } = await openCaddy(program, setup);
    const before = await caddy.config();
    const added = await write("caddy.add_redirect", REDIRECT);
    expect(added, added.message).toMatchObject({ outcome: "ok", data: { status: 302 } });
    expect((await undo(added)).outcome).toBe("ok");
    expect(await caddy.config()).toEqual(before);
  });

  test("only plans a route to its admin socket", async () => {
    const { caddy, expose } = await openCaddy(program, { json: withAdmin({}), socket: true });
    expect((await expose("a.test", caddy.adminListen)).outcome).toBe("planned");
  });

  test("gives the fix when its host is not allowed", async () => {
    const { read } = await openCaddy(program, { json: withAdmin({ origins: ["other.test"] }) });
    const refusal = await read("caddy.list_sites");
    expect(refusal).toMatchObject({
      reason: "permission_denied",
      message: expect.stringContaining("admin.origins"),
    });
  });

  test("finds a write whose reply was lost, sends it once, and can undo it", async () => {
    const caddy = await startCaddy(program, { json: plainServer([textRoute("any")]) });
    const before = await caddy.config();
    let writes = 0;
    const { write, call } = await openFake(async (request, response) => {
      if (request.method === "GET") {
        return response.setHeader("etag", '"/config/ 1"').end(JSON.stringify(await caddy.config()));
      }
      const body = await text(request);
      await caddy.admin(request.method, request.url, body ? JSON.parse(body) : undefined);
      return writes++ === 0 ? response.destroy() : response.end();
    });
    const added = await write("caddy.add_redirect", REDIRECT);
    expect([added.outcome, writes]).toEqual(["ok", 1]);
    await call("undo", { change: added.change });
    expect(await caddy.config()).toEqual(before);
  });
});

test("sends a bearer token to a proxy in front, and takes a null config", async () => {
  const answer = (request, response) =>
    response.writeHead(request.headers.authorization === "Bearer proxy-token" ? 200 : 401).end("null");
  const { read } = await openFake(answer, { token: "proxy-token" });
  expect(await read("caddy.list_sites")).toMatchObject({ outcome: "ok", total: 0 });
  expect((await read("caddy.get_config")).data.value).toBeNull();
});

test("does not write without an Etag", async () => {
  const { write } = await openFake(JSON.stringify(plainServer([])({ port: 1 })));
  expect(await write("caddy.add_redirect", REDIRECT)).toMatchObject({
    outcome: "refused",
    reason: "unsupported",
  });
});

test("does not retry after a 412 if the name has been taken", async () => {
  const routes = [];
  const tags = [];
  const { write } = await openFake((request, response) => {
    if (request.method === "GET") {
      const config = plainServer(routes)({ port: 1 });
      return response.setHeader("etag", `W/"/config/ ${routes.length}"`).end(JSON.stringify(config));
    }
    tags.push(request.headers["if-match"]);
    routes.push(textRoute("theirs", routes.length === 0 ? "other.test" : "a.test"));
    return response.writeHead(412).end("{}");
  });
  expect(await write("caddy.add_redirect", REDIRECT)).toMatchObject({
    outcome: "failed",
    reason: "conflict",
  });
  expect(tags).toEqual(['"/config/ 0"', '"/config/ 1"']);
});
