import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { scratchDir } from "../../../test/support/stack.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import { Engine } from "../../engine/runtime/engine.ts";
import { providers } from "../../providers/registry.ts";
import { resolveAccess } from "../credentials.ts";
import { loadConfig } from "../load.ts";

const TOKEN = "Zq3vK8mW1xT5bN9cR2dF6gH0jL4pS7uY3aE8iO1k5f2c9d0bZq3vK8mW1xT5bN9c";
const THEIRS = ".config/hetzner-mcp/config.json";
const OURS = ".config/stackhand/config.json";
const DESTROY = { HETZNER_ALLOW_DESTRUCTIVE: "true" };

let home = "";
beforeEach(() => {
  home = scratchDir();
});

function save(name, content) {
  const path = join(home, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(content, null, 2));
  return path;
}

const list = (connections, more) => save(THEIRS, { version: 1, connections, ...more });
const load = (env) => loadConfig({ HOME: home, ...env }, providers);
const names = (env) => load(env).connections.map(({ name }) => name);

function capabilities(env) {
  const engine = new Engine(load(env), providers);
  return engine.config.connections.map((connection) => engine.capability(connection, LOCAL_AGENT)).join(" ");
}

describe("capability", () => {
  test.each([
    [{}, "read"],
    [{ HETZNER_READ_ONLY: "false" }, "read"],
    [{ HETZNER_ALLOW_DESTRUCTIVE: "false" }, "read"],
    [DESTROY, "full"],
    [{ ...DESTROY, HETZNER_READ_ONLY: "1" }, "read"],
    [{ ...DESTROY, STACKHAND_CAPABILITY: "write" }, "write"],
    [{ STACKHAND_CAPABILITY: "full" }, "full"],
    [{ STACKHAND_CAPABILITY: "full", HETZNER_ALLOW_DESTRUCTIVE: "no" }, "write"],
    [{ STACKHAND_CAPABILITY: "full", HETZNER_READ_ONLY: "true" }, "read"],
  ])("a token with %j has %s", (env, expected) => {
    expect(capabilities({ HETZNER_TOKEN: "t", ...env })).toBe(expected);
  });

  test.each([
    [{}, "write read write write"],
    [DESTROY, "full read write full"],
    [{ STACKHAND_CAPABILITY: "full" }, "write read write write"],
    [{ ...DESTROY, STACKHAND_CAPABILITY: "read" }, "read read read read"],
    [{ ...DESTROY, HETZNER_READ_ONLY: "true" }, "read read read read"],
  ])("entries with %j have %s", (env, expected) => {
    list({ a: {}, b: { readOnly: true }, c: { allowDestructive: false }, d: { allowDestructive: true } });
    expect(capabilities(env)).toBe(expected);
  });

  test("a variable keeps the writes of the entry that it replaces", () => {
    list({ a: {}, b: { readOnly: true } });
    expect(capabilities({ HETZNER_TOKEN_A: "t", HETZNER_TOKEN_B: "t", HETZNER_TOKEN_C: "t" })).toBe(
      "write read read",
    );
  });

  test("the switch raises nothing that hetzner-mcp did not reach", () => {
    save(OURS, { connections: { own: { provider: "hetzner", tokenEnv: "T" } } });
    const env = { ...DESTROY, HCLOUD_TOKEN: "t", CADDY_ADMIN_URL: "http://127.0.0.1:1" };
    expect(capabilities(env)).toBe("read read read");
  });

  test("read-only binds Stackhand's own Hetzner connections, and no other provider", () => {
    save(OURS, { connections: { own: { provider: "robot", user: "u", tokenEnv: "T", capability: "full" } } });
    const env = {
      HETZNER_READ_ONLY: "on",
      STACKHAND_CAPABILITY: "full",
      CADDY_ADMIN_URL: "http://127.0.0.1:1",
    };
    expect(capabilities(env)).toBe("read full");
  });
});

describe("variables", () => {
  const robot = { HETZNER_ROBOT_USER_METAL: "u", HETZNER_ROBOT_PASSWORD_METAL: "p" };
  const several = { HETZNER_TOKEN: "t", HETZNER_TOKEN_ACME_OPS: "t", ...robot };

  test.each([
    ["default", "hetzner"],
    ["ACME_OPS", "acme-ops"],
    ["metal", "robot-metal"],
    ["robot-metal", "robot-metal"],
  ])("HETZNER_CONNECTION=%s chooses %s", (HETZNER_CONNECTION, expected) => {
    expect(load({ ...several, HETZNER_CONNECTION }).defaultConnection).toBe(expected);
  });

  test("the timeout is for Hetzner's variables, and Stackhand's own log level comes first", () => {
    const env = { HETZNER_TOKEN: "t", HETZNER_TIMEOUT_MS: "5000", HETZNER_LOG_LEVEL: "DEBUG" };
    expect(load({ ...env, CADDY_ADMIN_URL: "http://127.0.0.1:1" })).toMatchObject({
      logLevel: "debug",
      connections: [{ timeoutMs: 5000 }, { timeoutMs: 30_000 }],
    });
    expect(load({ ...env, STACKHAND_LOG_LEVEL: "error" }).logLevel).toBe("error");
  });

  test.each(["HETZNER_READ_ONLY", "HETZNER_ALLOW_DESTRUCTIVE", "HETZNER_TIMEOUT_MS", "HETZNER_CONNECTION"])(
    "a wrong %s stops start-up, if there is anything for it to govern",
    (name) => {
      expect(() => load({ HETZNER_TOKEN: "t", [name]: "ture" })).toThrow(new RegExp(`^${name} `));
      expect(names({ [name]: "ture" })).toEqual([]);
    },
  );
});

describe("the file", () => {
  test("the first one found is the only one", () => {
    const only = (name) => ({ connections: { [name]: {} } });
    save(".hetzner-mcp.json", only("project"));
    expect(names()).toEqual([]);
    save(".hetzner-mcp/config.json", only("dot"));
    expect(names()).toEqual(["dot"]);
    save(THEIRS, only("config"));
    expect(names()).toEqual(["config"]);
    save("x/hetzner-mcp/config.json", only("xdg"));
    expect(names({ XDG_CONFIG_HOME: join(home, "x") })).toEqual(["xdg"]);
    expect(names({ HETZNER_MCP_CONFIG: "~/.hetzner-mcp.json" })).toEqual(["project"]);
    expect(() => names({ HETZNER_MCP_CONFIG: "~/absent" })).toThrow(/^HETZNER_MCP_CONFIG .*does not exist/);
  });

  test("with STACKHAND_CONFIG, it is read only when named", () => {
    const HETZNER_MCP_CONFIG = list({ prod: {} });
    const STACKHAND_CONFIG = save("own.json", {});
    expect(names({ STACKHAND_CONFIG })).toEqual([]);
    expect(names({ STACKHAND_CONFIG, HETZNER_MCP_CONFIG })).toEqual(["prod"]);
  });

  test("every surface and source", () => {
    const keychain = { service: "hz", account: "#ws+key" };
    list({
      default: { label: "main", timeoutMs: 2000 },
      "a-b": { surface: "hetzner" },
      env: { tokenEnv: "HZ", label: "" },
      vault: { tokenKeychain: keychain },
      metal: { surface: "robot", userEnv: "RB_USER", passwordEnv: "RB_PASS" },
      asked: { surface: "robot", userEnv: "RB_USER", passwordCommand: ["./ask"] },
      both: { surface: "robot", credentialKeychain: keychain },
    });
    expect(load({ RB_USER: "#ws+env" }).connections).toMatchObject([
      { provider: "hetzner", timeoutMs: 2000, credential: { name: "HETZNER_TOKEN" }, origin: "hetzner-mcp" },
      { onlySurface: "account", credential: { name: "HETZNER_ACCOUNT_TOKEN_A_B" } },
      { credential: { from: "env", name: "HZ" } },
      { credential: { from: "keychain", ...keychain } },
      { provider: "robot", user: "#ws+env", credential: { name: "RB_PASS" } },
      { user: "#ws+env", credential: { argv: [join(home, ".config/hetzner-mcp/ask")], timeoutMs: 60_000 } },
      { user: "#ws+key", credential: { from: "keychain" } },
    ]);
  });

  test("a command gets no Hetzner credential", async () => {
    const script =
      "console.log(Object.keys(process.env).filter((name) => /HETZNER|VAULT/.test(name)).join())";
    list({ prod: { tokenCommand: [process.execPath, "-e", script] } });
    const { connections, env } = load({ HETZNER_TOKEN_X: "t", VAULT: "v" });
    expect(await resolveAccess(connections[0], env)).toMatchObject({ token: "VAULT" });
  });

  test("a missing user fails the call, not start-up", async () => {
    list({ metal: { surface: "robot", userEnv: "RB_USER", passwordEnv: "RB_PASS" } });
    const { connections, env } = load({ RB_PASS: "p" });
    await expect(resolveAccess(connections[0], env)).rejects.toThrow(/RB_USER is not set/);
  });

  test("an entry replaces the extended file's whole, and the default is inherited", () => {
    save(".config/base.json", { defaultConnection: "b", connections: { a: { readOnly: true }, b: {} } });
    list({ a: { tokenEnv: "A" } }, { extends: "../base.json" });
    expect(capabilities()).toBe("write write");
    expect(load().defaultConnection).toBe("b");
    expect(load({ HETZNER_CONNECTION: "a" }).defaultConnection).toBe("a");
  });

  test("a variable replaces the entry of its former name, and displaces no other", () => {
    list({ default: { tokenEnv: "OLD", timeoutMs: 2000 }, metal: { surface: "robot" } });
    const env = { HETZNER_TOKEN: "t", HETZNER_ROBOT_USER_METAL: "u", HETZNER_ROBOT_PASSWORD_METAL: "p" };
    expect(load(env).connections).toMatchObject([
      { name: "default", credential: { name: "HETZNER_TOKEN" }, timeoutMs: 30_000 },
      { name: "metal", origin: "environment" },
    ]);
    list({ hetzner: { tokenEnv: "OLD" } });
    expect(names({ HETZNER_TOKEN: "t" })).toEqual(["hetzner", "default"]);
    expect(load({ HCLOUD_TOKEN: "t" }).connections).toMatchObject([{ credential: { name: "OLD" } }]);
    list({ prod: { tokenEnv: "HCLOUD_TOKEN", readOnly: true } });
    expect(names({ HCLOUD_TOKEN: "t" })).toEqual(["prod"]);
  });

  test("Stackhand's own file comes first", () => {
    list({ prod: {} });
    save(OURS, { connections: { prod: { provider: "hetzner", tokenEnv: "OWN" } } });
    expect(load().connections).toMatchObject([{ origin: "file", capability: undefined }]);
  });

  test.each([
    [{ token: TOKEN }, /:5: "token" would keep a credential/],
    [{ tokenEnv: TOKEN }, /:5: "tokenEnv" takes the name of a variable/],
    [{ tokenEnv: "$HZ" }, /:5: .*does not expand/],
    [{ tokenCommand: [TOKEN] }, /:5: "tokenCommand" must start with a program/],
    [{ readonly: true }, /:5: .*Did you mean "readOnly"/],
    [{ readOnly: "" }, /:5: "readOnly" must be true or false/],
    [{ surface: "dns" }, /:5: "surface" must be/],
    [{ tokenEnv: "A", tokenCommand: ["b"] }, /:6: .*Keep one/],
    [{ userEnv: "U" }, /:5: "userEnv" is for Robot/],
    [{ surface: "robot", tokenEnv: "A" }, /:6: "tokenEnv" names a token/],
    [{ surface: "robot", passwordEnv: "P" }, /:6: "passwordEnv" needs a user/],
    [{ surface: "robot", userEnv: "#ws+Zq3vK8", passwordEnv: "P" }, /:6: "userEnv" takes the name/],
  ])("an entry with %j stops start-up", (prod, message) => {
    list({ prod });
    expect(load).toThrow(message);
    expect(load).not.toThrow(/Zq3vK8/);
  });

  test.each([
    [{ extends: "absent.json" }, /:6: "extends" names .*absent.json, which does not exist/],
    [{ extends: "config.json" }, /:6: .*only one level/],
    [{ defaultConnection: "pord" }, /:6: "defaultConnection" is "pord".*one of: prod/],
    [{ connections: undefined }, /:1: .*has no "connections"/],
    [{ version: 2 }, /:2: "version" must be the number 1/],
  ])("%j stops start-up", (settings, message) => {
    list({ prod: {} }, settings);
    expect(load).toThrow(message);
  });
});
