import { writeFileSync } from "node:fs";
import { validateHeaderValue } from "node:http";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { resolveAccess } from "../src/config/credentials.ts";
import { loadConfig } from "../src/config/load.ts";
import { ConfigError } from "../src/config/types.ts";
import { Problem } from "../src/core/problem.ts";
import { formatRef, parseRef } from "../src/core/ref.ts";
import { Sessions } from "../src/gateway/session.ts";
import { AnswerError } from "../src/profiles/vbcdx-coolify/answer.ts";
import { tokenIn } from "../src/profiles/vbcdx-coolify/credential-format.ts";
import { parseSelector } from "../src/provider-kit/label-selector.ts";
import { decodedValue } from "../src/providers/coolify/api/variable-format/encoding.ts";
import { providers } from "../src/providers/registry.ts";
import { openDemoStack } from "./support/demo-stack.ts";
import { memoryDir } from "./support/stack.ts";
import { openStore } from "./support/stores.ts";

const seed = Number(process.env.STACKHAND_TEST_SEED ?? 1);
const SECRET = "Zq81xKp42mWdT7vLb39nRc";

const anyText = fc.string({ unit: "binary", maxLength: 20 });
const NOISE = [..."/#{}()!=,.:\"'\\ \t\r\n\0\uFEFF\ud800é", "__proto__", "constructor"];

/** A valid text with a few slips in it, which gets much further into a parser than random text does. */
function damaged(valid, pieces = []) {
  const insert = fc.oneof(fc.constant(""), fc.constantFrom(...NOISE, ...pieces), anyText);
  const slips = fc.array(fc.tuple(fc.nat(), fc.nat(3), insert), { minLength: 1, maxLength: 3 });
  const apply = (text, [place, length, inserted]) => {
    const at = place % (text.length + 1);
    return text.slice(0, at) + inserted + text.slice(at + length);
  };
  return fc.tuple(fc.constantFrom(...valid), slips).map(([text, made]) => made.reduce(apply, text));
}

/** `judge` returns whether the input was taken. Both answers must come up, or the inputs would prove little. */
async function fuzz(inputs, judge, numRuns = 3000) {
  const taken = new Set();
  await fc.assert(
    fc.asyncProperty(inputs, async (input) => void taken.add(await judge(input))),
    { seed, numRuns },
  );
  expect([...taken].sort()).toEqual([false, true]);
}

/** The value, or nothing after a refusal of the expected class that does not show the secret. */
async function orRefusal(expected, parse) {
  try {
    return await parse();
  } catch (error) {
    expect(error).toBeInstanceOf(expected);
    expect(error.message).not.toContain(SECRET.slice(6, 16));
    return undefined;
  }
}

test("a ref is split without loss, or not at all", () =>
  fuzz(damaged(["prod/server/42", "a-1/rrset/example.com/www/A"]), (text) => {
    const ref = parseRef(text);
    if (!ref) return false;
    expect(formatRef(ref)).toBe(text);
    expect(`${ref.connection}.${ref.kind}`).toMatch(/^[a-z0-9_-]+\.[a-z_]+$/);
    return true;
  }));

describe("a selector", () => {
  const key = fc.constantFrom("env", "in", "example.com/role", "constructor");
  const value = fc.constantFrom("a", "b", "in", "notin");
  const term = fc.tuple(key, fc.array(value, { minLength: 1, maxLength: 3 })).chain(([name, values]) => {
    const [has, isAmong] = [(labels) => labels.has(name), (labels) => values.includes(labels.get(name))];
    const equals = (labels) => labels.get(name) === values[0];
    return fc.constantFrom(
      [[name], has],
      [["!", name], (labels) => !has(labels)],
      [[name, "=", values[0]], equals],
      [[name, "==", values[0]], equals],
      [[name, "!=", values[0]], (labels) => !equals(labels)],
      [[name, " in", "(", values.join(), ")"], isAmong],
      [[name, " notin", "(", values.join(" , "), ")"], (labels) => !isAmong(labels)],
    );
  });

  test("means what it says, however it is spaced", () => {
    const terms = fc.array(term, { minLength: 1, maxLength: 3 });
    const inputs = fc.tuple(terms, fc.constantFrom("", " ", " \t"), fc.array(fc.tuple(key, value)));
    return fuzz(inputs, ([chosen, space, labels]) => {
      const selector = chosen.map(([words]) => words.join(space)).join(`${space},${space}`);
      const expected = chosen.every(([, holds]) => holds(new Map(labels)));
      expect(parseSelector(selector)(Object.fromEntries(labels))).toBe(expected);
      return expected;
    });
  });

  test("with a slip is read or refused", () =>
    fuzz(damaged(["env=prod,!web", "env in (a,b),role!=db"], [" in "]), async (text) => {
      const matches = await orRefusal(Problem, () => parseSelector(text));
      if (matches) expect(matches({ env: "prod" })).toBeTypeOf("boolean");
      return matches !== undefined;
    }));
});

test("a secret reference with a slip is resolved whole, kept as text or refused, and shows nothing", async () => {
  const { call, sim, ref } = await openDemoStack();
  sim.addEnv(sim.application("api"), { key: "SOURCE_KEY", value: SECRET });
  const references = damaged(["{{generate}}", `{{${ref("api")}#env.SOURCE_KEY}}`], ["{{", "}}", "***"]);
  const judge = async (text) => {
    const result = await call("set_env", { targets: ["api"], set: { NEW_KEY: text } });
    expect(JSON.stringify(result)).not.toContain(SECRET);
    expect(result.reason).not.toBe("internal_error");
    if (result.outcome !== "ok") return false;
    const stored = decodedValue("application", sim.env(sim.application("api"), "NEW_KEY"));
    if (!/^[0-9a-f]{48}$/.test(stored)) expect([SECRET, text]).toContain(stored);
    return true;
  };
  await fuzz(references, judge, 200);
});

describe("a credential file with a slip gives a token that is in it, or a message without it", () => {
  const isSound = (token, bytes) => {
    if (token === undefined) return false;
    validateHeaderValue("authorization", `Bearer ${token}`);
    // An escape in double quotes is the one thing that is not there letter for letter.
    if (!bytes.includes("\\")) expect(bytes.toString()).toContain(token);
    return true;
  };

  test("a token file", () => {
    const path = join(memoryDir(), "token");
    const connection = { name: "apps", headersEnv: {}, credential: { from: "file", path } };
    return fuzz(damaged([`${SECRET}\n`, `\uFEFF7|${SECRET}\r\n`]), async (text) => {
      const bytes = Buffer.from(text);
      writeFileSync(path, bytes);
      return isSound((await orRefusal(Problem, () => resolveAccess(connection, {})))?.token, bytes);
    });
  });

  test("a profile's file of variables", () => {
    const files = ["", '"', "'"].map(
      (quote) => `# mine\nVBCDX_AGENTS_ROLE=ops\nVBCDX_AGENTS_TOKEN=${quote}${SECRET}${quote}\n`,
    );
    return fuzz(damaged(files), async (text) => {
      const bytes = Buffer.from(text);
      return isSound(await orRefusal(AnswerError, () => tokenIn(bytes, "The file")), bytes);
    });
  });
});

test.each([
  ["STACKHAND_CONFIG", { provider: "coolify", url: "http://127.0.0.1:1", tokenFile: "~/t", deny: ["a*"] }],
  ["STACKHAND_CONFIG", { provider: "mcp", command: "docker", args: ["run", "-i", "x"], env: { A: "b" } }],
  ["HETZNER_MCP_CONFIG", { surface: "cloud", tokenEnv: "MY_TOKEN" }],
])("a file in %s with a slip is loaded, or refused by its name", (variable, connection) => {
  const HOME = memoryDir();
  const path = join(HOME, "config.json");
  const file = `// mine\n${JSON.stringify({ connections: { apps: connection } }, null, 1)}`;
  const judge = (text) => {
    writeFileSync(path, text);
    try {
      return Array.isArray(loadConfig({ HOME, [variable]: path }, providers).connections);
    } catch (error) {
      expect(error).toBeInstanceOf(ConfigError);
      expect(error.message).toContain(path);
      return false;
    }
  };
  return fuzz(damaged([file], ["[", "]", "null", "/*", "1e999"]), judge, 1500);
});

test("a session id opens only as it was issued, and only for its caller", async () => {
  const sessions = new Sessions(await openStore({ dataDir: memoryDir() }));
  const id = sessions.issue("key:1", true);
  const ids = fc.oneof(fc.constant(id), damaged([id], [..."AenZ0_-"]));
  await fuzz(fc.tuple(ids, fc.constantFrom("key:1", "key:2")), async ([given, caller]) => {
    const opens = (await sessions.open(given, caller)) !== undefined;
    expect(opens).toBe(given === id && caller === "key:1");
    return opens;
  });
});
