import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { providers } from "../providers/registry.ts";
import { loadConfig } from "./load.ts";
import { ConfigError } from "./types.ts";

const TOKEN = "7|Zq3vK8mW1xT5bN9cR2dF6gH0jL4pS7uY3aE8iO1k5f2c9d0b";
const HEX = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";
const APPS = { provider: "coolify", url: "https://coolify.example.com", tokenEnv: "APPS_TOKEN" };
const EDGE = { provider: "caddy", url: "http://127.0.0.1:2019" };

let home = "";
let path = "";
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), "stackhand-"));
  path = join(home, "etc", "config.json");
});
afterEach(() => rmSync(home, { recursive: true }));

function save(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  const raw = typeof content === "string" || Buffer.isBuffer(content);
  writeFileSync(file, raw ? content : JSON.stringify(content, null, 2));
}

function load(content, env = {}) {
  save(path, content);
  return loadConfig({ HOME: home, STACKHAND_CONFIG: path, ...env }, providers);
}

const withApps = (settings) => ({ connections: { apps: { ...APPS, ...settings } } });
const apps = (settings, env) => load(withApps(settings), env).connections[0];

/** The message that stops start-up, having checked that it holds no credential. */
function refusal(content, env) {
  try {
    load(content, env);
  } catch (error) {
    expect(error).toBeInstanceOf(ConfigError);
    expect(error.message).not.toMatch(/Zq3vK8|9f86d081|hunter2/i);
    return error.message.replace(path, "FILE");
  }
  throw new Error("the configuration was accepted");
}

describe("finding the file", () => {
  test("without one, the defaults hold", () => {
    expect(loadConfig({ HOME: home }, providers)).toEqual({
      path: join(home, ".config/stackhand/config.json"),
      dataDir: join(home, ".local/share/stackhand"),
      connections: [],
      probes: true,
      dnsServers: [],
      logLevel: "warn",
      env: { HOME: home },
    });
  });

  test("follows the XDG variables", () => {
    save(join(home, "c/stackhand/config.json"), { capability: "write" });
    const env = { HOME: home, XDG_CONFIG_HOME: join(home, "c"), XDG_DATA_HOME: join(home, "d") };
    expect(loadConfig(env, providers)).toMatchObject({
      capability: "write",
      dataDir: join(home, "d/stackhand"),
    });
  });

  test("ignores an XDG folder that depends on the working folder", () => {
    const config = loadConfig({ HOME: home, XDG_CONFIG_HOME: "." }, providers);
    expect(config.path).toBe(join(home, ".config/stackhand/config.json"));
  });

  test.each([
    ["~/absent.json", /absent\.json, which does not exist/],
    ["~/etc", /is a folder/],
    ["$HOME/config.json", /not expanded/],
  ])("STACKHAND_CONFIG=%s is refused", (value, message) => {
    expect(refusal({}, { STACKHAND_CONFIG: value })).toMatch(message);
  });
});

describe("files as people save them", () => {
  const plain = JSON.stringify(withApps(), null, 2);

  test.each([
    ["a BOM", `\uFEFF${plain}`],
    ["CRLF", plain.replaceAll("\n", "\r\n")],
    ["comments", `// mine\n${plain} /* end */`],
    ["a Latin-1 comment", Buffer.from(`// clé\n${plain}`, "latin1")],
    ["a trailing comma", plain.replace('"APPS_TOKEN"', '"APPS_TOKEN",')],
    ["$schema", { $schema: "./schema.json", version: 1, ...withApps() }],
  ])("%s", (_, content) => {
    expect(load(content).connections).toEqual([
      {
        name: "apps",
        provider: "coolify",
        url: APPS.url,
        credential: { from: "env", name: "APPS_TOKEN" },
        timeoutMs: 30_000,
        settleMs: 5_000,
        spendLimit: 0,
        approval: "confirm",
        allowReveal: false,
        plainEnv: [],
        headersEnv: {},
        deny: [],
        destructive: [],
        origin: "file",
      },
    ]);
  });

  test.each(["", " \r\n", "// nothing yet", "{}"])("%j is an empty configuration", (content) => {
    expect(load(content).connections).toEqual([]);
  });
});

describe("a file that stops start-up", () => {
  test.each([
    [Buffer.from("\uFEFF{}", "utf16le"), /^FILE:1: .*UTF-16.*Save it as UTF-8/],
    [Buffer.from('{\n"defaultConnection": "clé"}', "latin1"), /^FILE:2: .*not UTF-8/],
    [`{\r\n"version": 1\r\n"token": "${TOKEN}"}`, /^FILE:3: .*comma/],
    [`{\n"a": ${HEX}x}`, /^FILE:2: this is not valid JSON/],
    ['{\n"a": "C:\\Users"}', /^FILE:2: .*backslash/],
    ['{"capability": "read",\n"capability": "full"}', /^FILE:2: the key "capability" appears twice/],
    ['{"connections": {"__proto__": {}}}', /cannot be a key/],
    ["[]", /^FILE:1: .*object/],
    [{ version: 2, newKey: true }, /^FILE:2: .*version 2.*Upgrade/],
    [{ version: "1" }, /"version" must be the number 1/],
    [{ conections: {} }, /^FILE:2: unknown key "conections". Did you mean "connections"\?/],
    [{ [HEX]: 1 }, /unknown key \(not shown\)/],
    [{ connections: [] }, /"connections" must be an object/],
    [{ connections: { apps: TOKEN } }, /^FILE:3: .*object/],
    [{ connections: { "My Apps": APPS } }, /^FILE:3: "My Apps" cannot be a connection name/],
    [{ capability: "admin" }, /"capability" must be "read", "write" or "full"/],
    [{ logLevel: "loud" }, /"logLevel" must be one of/],
    [{ defaultConnection: "app", ...withApps() }, /^FILE:2: .*Did you mean "apps"\?/],
  ])("case %#", (content, message) => {
    expect(refusal(content)).toMatch(message);
  });

  test.each([
    [{ timeout: 5 }, /^FILE:7: unknown key "timeout". Did you mean "timeoutMs"\?/],
    [{ provider: "colify" }, /^FILE:4: unknown provider.*Did you mean "coolify"\?/],
    [{ url: undefined }, /^FILE:3: "url" is missing/],
    [{ url: "$COOLIFY_URL" }, /^FILE:5: .*does not expand/],
    [{ token: TOKEN }, /^FILE:7: "token" would keep a credential/],
    [{ password: "hunter2" }, /"password" would keep a credential/],
    [{ tokenEnv: TOKEN }, /^FILE:6: "tokenEnv" takes the name of a variable/],
    [{ tokenEnv: `a${HEX}` }, /"tokenEnv" takes the name of a variable/],
    [{ tokenEnv: undefined, tokenFile: TOKEN }, /"tokenFile" takes a path/],
    [{ tokenEnv: undefined, tokenCommand: [TOKEN] }, /"tokenCommand" must start with a program/],
    [{ tokenEnv: undefined, tokenCommand: "echo hunter2" }, /"tokenCommand" must be a list/],
    [{ tokenEnv: undefined, tokenCommand: [] }, /"tokenCommand" must be a list/],
    [{ tokenEnv: undefined, tokenKeychain: { service: "-x", account: "a" } }, /"tokenKeychain" must be/],
    [{ tokenEnv: undefined }, /^FILE:3: connection "apps" names no token/],
    [{ tokenFile: "t" }, /"tokenEnv" and "tokenFile" both name a token/],
    [{ tokenFrom: "header" }, /"tokenFrom" must be "request"/],
    [{ headersEnv: { "X-Key": HEX } }, /^FILE:8: "headersEnv" takes the name of a variable/],
    [{ headersEnv: { "X Key": "KEY" } }, /"headersEnv" must be/],
    [{ capability: "" }, /"capability" must be/],
    [{ timeoutMs: "30000" }, /"timeoutMs" must be a whole number of milliseconds from 100 to 600000/],
    [{ timeoutMs: 99 }, /"timeoutMs" must be/],
    [{ spendLimit: -1 }, /"spendLimit" must be/],
    [{ allowReveal: "true" }, /"allowReveal" must be true or false/],
    [{ deny: "coolify.*" }, /"deny" must be a list/],
    [{ url: "coolify.example.com:8000" }, /^FILE:5: "url" must start with https/],
    [{ url: "https://me:hunter2@coolify.example.com" }, /user name or password/],
    [{ url: `https://coolify.example.com/?token=${HEX}` }, /has a query/],
    [{ url: "https://coolify.example.com/#top" }, /has a fragment/],
    [{ url: "https://coolify.example.com:99999" }, /not a valid address/],
    [{ url: "unix//run/coolify.sock" }, /coolify does not offer/],
    [{ provider: "caddy", url: "unix://run/admin.sock" }, /absolute path/],
  ])("a connection with %j", (settings, message) => {
    expect(refusal(withApps(settings))).toMatch(message);
  });
});

describe("addresses and paths", () => {
  test.each([
    ["https://c.example/", "https://c.example"],
    ["https://c.example/api/v1", "https://c.example"],
    ["https://c.example/coolify/api/v1/", "https://c.example/coolify"],
    ["https://c.example/myapi/v1", "https://c.example/myapi/v1"],
    ["  HTTPS://C.example:443 ", "https://c.example"],
    ["http://[::1]:8000", "http://[::1]:8000"],
  ])("%j", (url, expected) => {
    expect(apps({ url }).url).toBe(expected);
  });

  test.each(["unix//run/a.sock", "unix:///run/a.sock", "unix:/run/a.sock", "unix//run/a.sock|0220"])(
    "%s is a socket",
    (url) => {
      const [edge] = load({ connections: { edge: { ...EDGE, url } } }).connections;
      expect(edge).toMatchObject({ url: "http://localhost", socketPath: "/run/a.sock" });
    },
  );

  test("paths start from the file's folder, or from home", () => {
    const folder = dirname(path);
    const source = (settings) => apps({ tokenEnv: undefined, ...settings }).credential;
    expect(apps({ caFile: "ca.pem" }).caFile).toBe(join(folder, "ca.pem"));
    expect(source({ tokenFile: "apps.token" }).path).toBe(join(folder, "apps.token"));
    expect(source({ tokenFile: `~/${HEX}` }).path).toBe(join(home, HEX));
    expect(source({ tokenCommand: ["bin/get", "a/b"] }).argv).toEqual([join(folder, "bin/get"), "a/b"]);
    expect(source({ tokenCommand: ["pass"] })).toEqual({ from: "command", argv: ["pass"], cwd: folder });
  });
});

describe("the environment", () => {
  test.each([
    [undefined, undefined, undefined],
    ["full", undefined, "full"],
    [undefined, "write", "write"],
    ["full", "read", "read"],
    ["write", "full", "write"],
  ])("capability %s in the file and %s in the variable is %s", (capability, variable, expected) => {
    expect(load({ capability }, { STACKHAND_CAPABILITY: variable }).capability).toBe(expected);
  });

  test("times are defaults for connections without their own", () => {
    const env = { STACKHAND_TIMEOUT_MS: "100", STACKHAND_SETTLE_MS: "0" };
    expect(apps({}, env)).toMatchObject({ timeoutMs: 100, settleMs: 0 });
    expect(apps({ timeoutMs: 900, settleMs: 7 }, env)).toMatchObject({ timeoutMs: 900, settleMs: 7 });
  });

  test("sets probes, the log level and the secret", () => {
    const env = { STACKHAND_PROBES: "off", STACKHAND_LOG_LEVEL: "DEBUG", STACKHAND_SECRET: HEX };
    expect(load({ logLevel: "info" }, env)).toMatchObject({ probes: false, logLevel: "debug", secret: HEX });
  });

  test.each(["", " ", `\${NAME}`, `\${env:NAME}`, "{env:NAME}", "$NAME"])("%j counts as unset", (value) => {
    const names = ["STACKHAND_CAPABILITY", "STACKHAND_DATABASE_URL", "STACKHAND_SECRET", "CADDY_ADMIN_URL"];
    const config = load(withApps({ caFile: value }), Object.fromEntries(names.map((name) => [name, value])));
    expect(config).toMatchObject({
      capability: undefined,
      secret: undefined,
      connections: [{ caFile: undefined }],
    });
  });

  test.each([
    ["STACKHAND_CAPABILITY", "admin"],
    ["STACKHAND_TIMEOUT_MS", "30s"],
    ["STACKHAND_TIMEOUT_MS", "600001"],
    ["STACKHAND_SETTLE_MS", "5.000"],
    ["STACKHAND_LOG_LEVEL", "loud"],
    ["STACKHAND_PROBES", "maybe"],
    ["STACKHAND_SECRET", "hunter2"],
    ["STACKHAND_DATABASE_URL", "mysql://me:hunter2@localhost/db"],
    ["CADDY_ADMIN_URL", "localhost:2019"],
  ])("%s=%s stops start-up", (name, value) => {
    expect(refusal({}, { [name]: value })).toMatch(new RegExp(`^${name} `));
  });

  test("the file wins a name that both claim", () => {
    const config = load({ connections: { caddy: EDGE } }, { CADDY_ADMIN_URL: "http://127.0.0.1:1" });
    expect(config.connections).toMatchObject([{ url: EDGE.url, origin: "file" }]);
  });

  test("a connection without a source borrows a variable only for the address it was set with", () => {
    const tokenless = { tokenEnv: undefined };
    const borrowed = apps(tokenless, { COOLIFY_URL: `${APPS.url}/api/v1`, COOLIFY_TOKEN: TOKEN });
    expect(borrowed.credential).toEqual({ from: "env", name: "COOLIFY_TOKEN" });
    for (const COOLIFY_URL of [undefined, "https://other.example.com", "http://coolify.example.com"]) {
      expect(refusal(withApps(tokenless), { COOLIFY_URL, COOLIFY_TOKEN: TOKEN })).toMatch(/names no token/);
    }
  });

  test("two variables cannot claim one name", () => {
    const COOLIFY_INSTANCES = JSON.stringify([{ name: "caddy", url: APPS.url, token: TOKEN }]);
    expect(refusal({}, { COOLIFY_INSTANCES, CADDY_ADMIN_URL: EDGE.url })).toMatch(/both define a connection/);
  });
});
