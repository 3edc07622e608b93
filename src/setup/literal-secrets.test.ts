import { expect, test } from "vitest";
import { credentialsIn } from "./literal-secrets.ts";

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
])("%j holds a credential", (entry) => expect(credentialsIn(entry)).toHaveLength(1));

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
])("%j holds none", (entry) => expect(credentialsIn(entry)).toEqual([]));
