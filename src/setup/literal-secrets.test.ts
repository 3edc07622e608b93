import { expect, test } from "vitest";
import { findCredentials, isCommentWithCredential } from "./literal-secrets.ts";

const variable = (name) => `\${${name}}`;

test.each([
  { env: { HETZNER_TOKEN_PROD: "abcdefghijklmnop" } },
  { environment: { DB_PASSWORD: "hunter2hunter2" } },
  { env: { ANYTHING: `7|${"a1".repeat(24)}` } },
  { env: { DATABASE: "postgres://app:hunter2@db/app" } },
  { headers: { Authorization: "Bearer abcdefghijklmnop" } },
  { http_headers: { "X-Api-Key": "abcdefghijklmnop" } },
  { url: "https://example.com/mcp?api_key=abcdefgh" },
  { args: ["--token", "abcdefghijklmnop"] },
  { args: ["--header", "Authorization: Bearer abcdefghijklmnop"] },
  { args: ["run", "-e", "STRIPE_KEY=abcdefghijklmnop"] },
  { args: ["--key", "abcd1234efgh5678"] },
  { args: ["--license-key=abcd1234efgh5678"] },
  { env: { GITHUB_PAT: "a1b2c3d4e5f6a7b8c9d0" } },
])("%j holds a credential", (entry) => expect(findCredentials(entry)).toHaveLength(1));

test.each([
  { env: { TOKEN: variable("MY_LONG_TOKEN"), KEY: "$MY_LONG_KEY", SECRET: "{env:MY_SECRET}", PASSWORD: "" } },
  { env: { API_KEY: "<your key here>", TOKEN: "op://Infra/hcloud/token", TOKEN_FILE: "token.txt" } },
  { env: { GOOGLE_APPLICATION_CREDENTIALS: "/home/me/key.json" } },
  { headers: { Authorization: `Bearer ${variable("input:gateway-key")}` } },
  {
    args: ["--header", `Authorization: Bearer ${variable("KEY")}`, "-e", "GITHUB_TOKEN", "--token", "$TOKEN"],
  },
  { args: ["-e", `TOKEN=${variable("TOKEN")}`], url: `https://example.com/mcp?api_key=${variable("KEY")}` },
  { bearer_token_env_var: "GATEWAY_KEY", env_http_headers: { Authorization: "GATEWAY_HEADER" } },
  { auth: "oauth", auth_type: "true_passthrough", oauth: { tokenUrl: "https://example.com/oauth/token" } },
  { env: { API_KEY: { tokenFile: "./secrets/a" } }, tokenKeychain: { service: "stackhand", account: "a" } },
  { env: { GOOGLE_APPLICATION_CREDENTIALS: "credentials.json", SSH_KEY: "~/id_ed25519" } },
  { env: { MAX_TOKENS: "10000000", AUTH_METHOD: "service_account", AUTH_USER: "administrator" } },
  { env: { PROJECT_KEY: "PLATFORM", KEY_PREFIX: "myapp:cache", LANGFUSE_PUBLIC_KEY: "pk-lf-12345678" } },
  { env: { API_KEY: "YOUR_API_KEY_HERE", TOKEN: "your-token-here", SECRET: "xxxxxxxxxx" } },
  { args: ["--no-auth", "workspace-name", "--key", "./server1a2b3c.pem"] },
])("%j holds none", (entry) => expect(findCredentials(entry)).toEqual([]));

test.each([
  ['  # GITHUB_TOKEN = "ghp_0123456789abcdefghijABCDEFGHIJ"', true],
  ['// "API_KEY": "abcd1234efgh5678"', true],
  ['# api_key: "your-key-here"', false],
  ["# since commit a1b2c3d4e5f6a7b8", false],
])("the comment %s holds a credential: %s", (line, holds) =>
  expect(isCommentWithCredential(line)).toBe(holds),
);
