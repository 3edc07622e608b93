import { expect, test } from "vitest";
import { configure } from "../../test/support/stack.ts";
import { providers } from "../providers/registry.ts";
import { loadConfig } from "./load.ts";

const SECRET = "pl4nted-Xk29fQ7mLw03zRb8";
const load = (settings) =>
  loadConfig(configure({ up: { provider: "mcp", ...settings } }), providers).connections[0];

test.each([
  [{}, 'either "command" or "url"'],
  [{ command: "x", url: "http://a.test" }, 'no "url"'],
  [{ command: "x", tokenEnv: "A" }, 'through "env"'],
  [{ url: "http://a.test", args: [] }, 'no "args"'],
  [{ provider: "caddy", url: "http://a.test", command: "x" }, 'caddy connections have no "command"'],
  [{ command: "x", env: { API_KEY: SECRET } }, "would keep a credential"],
  [{ command: "x", env: { DATABASE: `postgres://me:${SECRET}@db/app` } }, "would keep a credential"],
  [{ command: "x", env: { A: { token: SECRET } } }, "would keep a credential"],
  [{ command: "x", env: { A: `\${A}` } }, "does not expand"],
  [{ command: "x", env: { A: {} } }, "has no value"],
  [{ command: "x", env: { "A=B": "c" } }, "cannot be a variable"],
  [{ command: "x", tools: { echo: "safe" } }, '"read", "write" or "destructive"'],
  [{ command: "docker", args: ["run", "--name=mine", "image"] }, 'Remove "--name"'],
  [{ command: "docker", args: ["--context", "a", "container", "run", "-it", "image"] }, 'Remove "-it"'],
])("%j stops start-up", (settings, message) => {
  expect(() => load(settings)).toThrow(message);
  expect(() => load(settings)).not.toThrow(SECRET);
});

test("another command line is another address, which shows no argument", () => {
  const [first, second] = ["one", "two"].map((arg) => load({ command: "/bin/x", args: [arg], cwd: "/" }).url);
  expect(first).toMatch(/^stdio:x#[\da-f]{8}$/);
  expect(second).not.toBe(first);
});
