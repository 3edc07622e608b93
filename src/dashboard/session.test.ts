import { afterEach, expect, test, vi } from "vitest";
import { signIn } from "../../test/support/dashboard.ts";
import { bearer, filesIn, openDemoGateway, openGateway, send } from "../../test/support/gateway.ts";
import { isUnitRun } from "../../test/support/installed.ts";
import { CSRF_HEADER } from "./contract.ts";

afterEach(() => vi.useRealTimers());

function privateRoutes({ gateway }) {
  const routes = gateway.app.routes.filter(
    ({ path, method }) => /^\/api\/(?!mcp)/.test(path) && method !== "ALL",
  );
  return routes
    .filter(({ path, method }) => `${method} ${path}` !== "POST /api/session")
    .map(({ path, method }) => [method, path.replaceAll(/:\w+/g, "x")]);
}

test("no route opens to a full key, to the cookie alone, or to another session's token", async () => {
  const gateway = await openDemoGateway();
  const [own, other] = [await signIn(gateway), await signIn(gateway)];
  const key = await gateway.makeKey();
  const { cookie } = own.credentials;
  const attempts = [
    [{}, 401],
    [bearer(key), 401],
    [{ cookie: cookie.replace(/=.*/, `=${key}`) }, 401],
    [{ [CSRF_HEADER]: own.credentials[CSRF_HEADER] }, 401],
    [{ cookie }, 403],
    [{ ...other.credentials, cookie }, 403],
    [{ ...own.credentials, origin: "https://elsewhere.example.com" }, 403],
  ];
  const routes = privateRoutes(gateway);
  expect(routes.length).toBeGreaterThan(15);
  for (const [method, path] of routes) {
    for (const [headers, status] of attempts) {
      const reply = await send(gateway.url + path, { method, headers });
      expect([method, path, reply.status]).toEqual([method, path, status]);
    }
  }
});

test("a session does not open the MCP endpoint", async () => {
  const gateway = await openDemoGateway();
  const { credentials } = await signIn(gateway);
  expect((await gateway.rpc(undefined, "tools/list", {}, { headers: credentials })).status).toBe(401);
});

test("a link works once, even for several at a time, and is no session itself", async () => {
  const { url, store } = await openDemoGateway();
  const token = await store.signIns.newLink();
  expect(await store.signIns.isOpen(token)).toBe(false);
  const replies = await Promise.all([1, 2, 3].map(() => send(`${url}/api/session`, { body: { token } })));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 401, 401]);
});

test("a link lasts ten minutes, and a session seven days", async () => {
  const gateway = await openDemoGateway();
  const { request } = await signIn(gateway);
  const token = await gateway.store.signIns.newLink();
  const now = Date.now();
  vi.useFakeTimers({ toFake: ["Date"], now: now + 11 * 60_000 });
  expect((await send(`${gateway.url}/api/session`, { body: { token } })).json.message).toContain("expired");
  expect((await request("GET", "api-keys")).status).toBe(200);
  vi.setSystemTime(now + 8 * 86_400_000);
  expect((await request("GET", "api-keys")).status).toBe(401);
});

test("the cookie is out of scripts' and other sites' reach, and only hashes are stored", async () => {
  const gateway = await openDemoGateway();
  const { setCookie, credentials, token } = await signIn(gateway);
  expect(setCookie).toMatch(/HttpOnly; SameSite=Strict/);
  const behindTls = await signIn(gateway, { origin: gateway.url.replace("http:", "https:") });
  expect(behindTls.setCookie).toContain("Secure");

  const stored = filesIn(gateway.env.STACKHAND_DATA_DIR);
  for (const secret of [token, credentials.cookie.split("=")[1]]) expect(stored).not.toContain(secret);
});

test("signing out ends the session on the server", async () => {
  const { request } = await signIn(await openDemoGateway());
  expect((await request("DELETE", "session")).status).toBe(200);
  expect((await request("GET", "api-keys")).status).toBe(401);
});

test("guessing at links is throttled", async () => {
  const { url } = await openDemoGateway();
  const statuses = [];
  for (let guess = 0; guess < 21; guess++)
    statuses.push((await send(`${url}/api/session`, { body: { token: `guess-${guess}` } })).status);
  expect(statuses).toEqual([...Array(20).fill(401), 429]);
});

test.skipIf(isUnitRun)(
  "the page comes with a policy that allows nothing inline, and can be turned off",
  async () => {
    const { url, env } = await openDemoGateway();
    const policy = (await send(url)).headers["content-security-policy"];
    expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'.*require-trusted-types-for 'script'/);
    expect(policy).not.toContain("unsafe");

    const closed = await openGateway({ ...env, STACKHAND_DASHBOARD: "off" });
    for (const path of ["/", "/api/api-keys"]) expect((await send(closed.url + path)).status).toBe(404);
  },
);
