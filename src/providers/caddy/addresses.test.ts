import { expect, test } from "vitest";
import { parseBackend, parseDomain, parseLocation } from "../../provider-kit/addresses.ts";
import { chooseServer, speaksTls } from "./config/servers.ts";
import { backendDangers, lockoutDangers } from "./writes/dangers.ts";

const connection = { name: "edge", url: "https://admin.test" };
const configOf = (servers) => ({ admin: { listen: "localhost:2020" }, apps: { http: { servers } } });

test.each([
  ["app:3000", "app:3000", false],
  ["HTTP://My_App/", "my_app:80", false],
  ["https://app", "app:443", true],
  ["http://app:443", "app:443", false],
  ["[::1]:08080", "[::1]:8080", false],
])("reads the backend %s", (text, dial, tls) => {
  expect(parseBackend(text)).toMatchObject({ dial, tls });
});

test.each([
  "app",
  ":80",
  "app:0",
  "app:70000",
  "app:80-90",
  "tcp/app:80",
  "http://app/path",
  "http://user:word@app",
  "{env.HOST}:80",
  "%7Benv.HOST%7D:80",
  "unix//run/{env.NAME}",
])("refuses the backend %s", (text) => {
  expect(() => parseBackend(text)).toThrow(/"to"/);
});

test.each([
  "",
  "*",
  "_any",
  "a.*.test",
  "a..test",
  "a.test:80",
  "https://a.test",
  "a.test/x",
  "{env.X}.test",
  "a b",
])("refuses the domain %j", (text) => {
  expect(() => parseDomain(text)).toThrow(/domain/);
});

test.each(["https://a.test/{env.X}", "https://%7Benv.X%7D/", "/relative", "https://user:word@a.test"])(
  "refuses a redirect to %s",
  (text) => {
    expect(() => parseLocation(text, undefined)).toThrow(/"to"/);
  },
);

test.each([
  ["db:5432", true],
  ["any-name:2020", true],
  ["https://admin.test", true],
  ["unix//run/app.sock", true],
  ["https://app.test", false],
  ["app:3000", false],
])("judges a route to %s", (to, dangerous) => {
  expect(backendDangers(parseBackend(to), configOf({}), connection).length > 0).toBe(dangerous);
});

test("removing the site that leads to the admin API is a lockout", () => {
  const handle = [{ handler: "reverse_proxy", upstreams: [{ dial: "localhost:2020" }] }];
  const [before, after] = [[{ match: [{ host: ["admin.test"] }], handle }], []].map((routes) =>
    configOf({ srv0: { listen: [":443"], routes } }),
  );
  expect(lockoutDangers(before, after, connection).join()).toContain("srv0/admin.test");
  expect(lockoutDangers(before, before, connection)).toEqual([]);
});

test("the server on 443 is the default", () => {
  const config = configOf({ plain: { listen: [":80"] }, secure: { listen: ["tcp/[::]:440-450"] } });
  expect(chooseServer(config, undefined, "").name).toBe("secure");
});

const named = [{ match: [{ host: ["a.test"] }] }];

test.each([
  [443, {}, true],
  [443, { automatic_https: { disable: true } }, false],
  [80, { routes: named, tls_connection_policies: [{}] }, false],
  [8080, {}, false],
  [8080, { routes: named }, true],
  [8080, { routes: named, automatic_https: { skip: ["a.test"] } }, false],
  [8080, { automatic_https: { disable: true }, tls_connection_policies: [{}] }, true],
])("knows whether port %i with %j speaks TLS", (port, settings, tls) => {
  const server = chooseServer(configOf({ srv0: { listen: [`:${port}`], ...settings } }), undefined, "");
  expect(speaksTls(server, port)).toBe(tls);
});
