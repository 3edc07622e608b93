import { expect, test } from "vitest";
import { ConfigError } from "../../config/types.ts";
import { fromEnvironment } from "./environment.ts";

const TOKEN = "7|Zq3vK8mW1xT5bN9c";
const A = "https://a.example.com";
const B = "https://b.example.com";

const variable = (name) => ({ from: "env", name });

test.each([
  [{ COOLIFY_URL: A, COOLIFY_TOKEN: TOKEN }, A, variable("COOLIFY_TOKEN")],
  [{ COOLIFY_URL: A, COOLIFY_ACCESS_TOKEN: TOKEN }, A, variable("COOLIFY_ACCESS_TOKEN")],
  [{ COOLIFY_BASE_URL: B, COOLIFY_TOKEN: TOKEN }, B, variable("COOLIFY_TOKEN")],
  [{ COOLIFY_BASE_URL: B, COOLIFY_ACCESS_TOKEN_FILE: "~/t", HOME: "/h" }, B, { from: "file", path: "/h/t" }],
  [{ COOLIFY_URL: A }, A, variable("COOLIFY_TOKEN")],
  [{ COOLIFY_URL: A, COOLIFY_BASE_URL: B, COOLIFY_TOKEN: TOKEN }, A, variable("COOLIFY_TOKEN")],
  [{ COOLIFY_URL: A, COOLIFY_BASE_URL: B, COOLIFY_ACCESS_TOKEN: TOKEN }, B, variable("COOLIFY_ACCESS_TOKEN")],
])("%j makes a connection", (env, url, credential) => {
  expect(fromEnvironment(env)).toMatchObject([{ name: "coolify", url, credential }]);
});

test("a token without an address makes none", () => {
  expect(fromEnvironment({ COOLIFY_TOKEN: TOKEN, MCP_READONLY: "for another server" })).toEqual([]);
});

test("listed instances join the main one, read-only too but without its access headers", () => {
  const [main, listed] = fromEnvironment({
    COOLIFY_URL: A,
    COOLIFY_INSTANCES: JSON.stringify([{ name: "Prod.EU", url: B, token: TOKEN }]),
    MCP_READONLY: "true",
    CF_ACCESS_CLIENT_ID: "id",
  });
  expect(main.capability).toBe("read");
  expect(main.headersEnv).toEqual({
    "CF-Access-Client-Id": "CF_ACCESS_CLIENT_ID",
    "CF-Access-Client-Secret": "CF_ACCESS_CLIENT_SECRET",
  });
  expect(listed).toEqual({
    name: "prod-eu",
    url: B,
    urlVariable: "COOLIFY_INSTANCES[0].url",
    credential: { from: "inline", variable: "COOLIFY_INSTANCES", token: TOKEN },
    capability: "read",
  });
});

test("MCP_READONLY=false raises nothing", () => {
  expect(fromEnvironment({ COOLIFY_URL: A, MCP_READONLY: "false" })[0].capability).toBeUndefined();
});

test.each([
  [{ COOLIFY_INSTANCES: `[{"token": ${TOKEN}}]` }, /not a JSON list/],
  [{ COOLIFY_INSTANCES: "{}" }, /not a JSON list/],
  [{ COOLIFY_INSTANCES: JSON.stringify([{ url: A, token: TOKEN }]) }, /\[0\] needs "name"/],
  [{ COOLIFY_INSTANCES: JSON.stringify([{ name: "a", url: A, headers: { X: TOKEN } }]) }, /headersEnv/],
  [{ COOLIFY_URL: A, COOLIFY_ACCESS_TOKEN_FILE: TOKEN }, /takes a path/],
  [{ COOLIFY_URL: A, MCP_READONLY: "ture" }, /MCP_READONLY must be/],
])("%j stops start-up", (env, message) => {
  const start = () => fromEnvironment(env);
  expect(start).toThrow(ConfigError);
  expect(start).toThrow(message);
  expect(start).not.toThrow(/Zq3vK8/);
});
