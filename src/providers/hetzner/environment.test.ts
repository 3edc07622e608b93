import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchDir } from "../../../test/support/stack.ts";
import { loadConfig } from "../../config/load.ts";
import { providers } from "../registry.ts";

function load(env, connections = {}) {
  const HOME = scratchDir();
  const STACKHAND_CONFIG = join(HOME, "config.json");
  writeFileSync(STACKHAND_CONFIG, JSON.stringify({ connections }, null, 2));
  return loadConfig({ HOME, STACKHAND_CONFIG, ...env }, providers).connections;
}

describe("tokens in the environment", () => {
  test.each([
    ["HETZNER_TOKEN", "hetzner", undefined],
    ["HCLOUD_TOKEN", "hetzner", undefined],
    ["HETZNER_TOKEN_ACME_OPS", "acme-ops", undefined],
    ["HETZNER_ACCOUNT_TOKEN", "account", "account"],
    ["HETZNER_ACCOUNT_TOKEN_EU", "account-eu", "account"],
  ])("%s makes %s", (variable, name, onlySurface) => {
    expect(load({ [variable]: "t" })).toMatchObject([
      { name, provider: "hetzner", onlySurface, capability: undefined, credential: { name: variable } },
    ]);
  });

  test("HETZNER_TOKEN comes before HCLOUD_TOKEN, unless it is blank", () => {
    const variablesOf = (HETZNER_TOKEN) =>
      load({ HETZNER_TOKEN, HCLOUD_TOKEN: "b" }).map((c) => c.credential.name);
    expect(variablesOf("a")).toEqual(["HETZNER_TOKEN"]);
    expect(variablesOf(`\${HETZNER_TOKEN}`)).toEqual(["HCLOUD_TOKEN"]);
  });

  test("the addresses are built in, and each can be overridden", () => {
    expect(load({ HETZNER_TOKEN: "t" })).toMatchObject([
      { url: "https://api.hetzner.cloud", surfaces: { account: "https://api.hetzner.com" } },
    ]);
    const endpoints = {
      HCLOUD_ENDPOINT: "http://127.0.0.1:1/v1",
      HETZNER_ENDPOINT: "http://127.0.0.1:2/v1/",
    };
    expect(load({ HETZNER_TOKEN: "t", ...endpoints })).toMatchObject([
      { url: "http://127.0.0.1:1", surfaces: { account: "http://127.0.0.1:2" } },
    ]);
  });

  test.each([
    [{ HETZNER_TOKEN_HETZNER: "t" }, /^HETZNER_TOKEN and HETZNER_TOKEN_HETZNER both define .*"hetzner"/],
    [{ HETZNER_TOKEN_ACCOUNT: "t", HETZNER_ACCOUNT_TOKEN: "t" }, /both define .*"account". Rename/],
    [{ HETZNER_TOKEN_: "t" }, /^HETZNER_TOKEN_: "" cannot be a connection name/],
    [{ HCLOUD_ENDPOINT: "localhost:1" }, /^HCLOUD_ENDPOINT must start with/],
  ])("%j stops start-up", (env, message) => {
    expect(() => load({ HETZNER_TOKEN: "t", ...env })).toThrow(message);
  });
});

describe("beside the config file", () => {
  const prod = { provider: "hetzner" };

  test("a connection borrows only the token that has its name, at the same address", () => {
    expect(load({ HETZNER_TOKEN: "a", HETZNER_TOKEN_PROD: "b" }, { prod })).toMatchObject([
      { name: "prod", origin: "file", credential: { name: "HETZNER_TOKEN_PROD" } },
      { name: "hetzner" },
    ]);
    expect(() => load({ HETZNER_TOKEN: "a" }, { prod })).toThrow(/names no token/);
    const elsewhere = { prod: { ...prod, url: "http://127.0.0.1:1" } };
    expect(() => load({ HETZNER_TOKEN_PROD: "a" }, elsewhere)).toThrow(/names no token/);
  });

  test("a borrowed Storage Box token stays limited to Storage Boxes", () => {
    expect(load({ HETZNER_ACCOUNT_TOKEN: "t" }, { account: prod })).toMatchObject([
      { onlySurface: "account" },
    ]);
  });

  test("a variable that the file names makes no second connection", () => {
    const connections = load({ HETZNER_TOKEN: "t" }, { prod: { ...prod, tokenEnv: "HETZNER_TOKEN" } });
    expect(connections).toMatchObject([{ name: "prod" }]);
  });

  test("another provider's connection does not hide a project", () => {
    const caddy = { provider: "caddy", url: "http://127.0.0.1:1" };
    expect(() => load({ HETZNER_TOKEN_PROD: "t" }, { prod: caddy })).toThrow(
      /json:3 and HETZNER_TOKEN_PROD both/,
    );
  });

  test("an unexpanded address does not fall back on Hetzner's", () => {
    expect(() => load({}, { prod: { ...prod, tokenEnv: "T", url: "$PROXY" } })).toThrow(/does not expand/);
  });
});
