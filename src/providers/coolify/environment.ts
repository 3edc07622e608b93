import { isPath } from "../../config/pasted-tokens.ts";
import { pathVariable } from "../../config/paths.ts";
import {
  ConfigError,
  type CredentialSource,
  type Environment,
  type EnvironmentConnection,
} from "../../config/types.ts";
import { switchVariable } from "../../config/variables.ts";
import { isJsonObject } from "../../core/result.ts";

const TOKEN_FILE = "COOLIFY_ACCESS_TOKEN_FILE";

/** The token variables for each URL variable, in order of preference. */
const TOKEN_VARIABLES = {
  COOLIFY_URL: ["COOLIFY_TOKEN", TOKEN_FILE, "COOLIFY_ACCESS_TOKEN"],
  COOLIFY_BASE_URL: [TOKEN_FILE, "COOLIFY_ACCESS_TOKEN", "COOLIFY_TOKEN"],
};

const CLOUDFLARE_HEADERS = {
  "CF-Access-Client-Id": "CF_ACCESS_CLIENT_ID",
  "CF-Access-Client-Secret": "CF_ACCESS_CLIENT_SECRET",
};

const INSTANCES_FIX = 'Write it as [{"name": "prod", "url": "https://coolify.example.com", "token": "…"}].';

export function fromEnvironment(env: Environment): EnvironmentConnection[] {
  const connections = [...mainConnection(env), ...listedConnections(env)];
  const readOnly = connections.length > 0 && switchVariable(env, "MCP_READONLY");
  return readOnly ? connections.map((connection) => ({ ...connection, capability: "read" })) : connections;
}

/**
 * MCP clients strip variables that are named like secrets, so a missing token fails the first call and not start-up.
 */
function mainConnection(env: Environment): EnvironmentConnection[] {
  // If both URLs are set, use the one that belongs to the token, so that the token never goes to the other server.
  const urlVariable =
    env.COOLIFY_URL && (env.COOLIFY_TOKEN || !env.COOLIFY_BASE_URL) ? "COOLIFY_URL" : "COOLIFY_BASE_URL";
  const url = env[urlVariable];
  if (!url) return [];
  const tokenVariable = TOKEN_VARIABLES[urlVariable].find((name) => env[name]) ?? "COOLIFY_TOKEN";
  const behindCloudflare = Object.values(CLOUDFLARE_HEADERS).some((name) => env[name]);
  return [
    {
      name: "coolify",
      url,
      urlVariable,
      credential: credentialFrom(tokenVariable, env),
      headersEnv: behindCloudflare ? CLOUDFLARE_HEADERS : undefined,
    },
  ];
}

function credentialFrom(name: string, env: Environment): CredentialSource {
  const path = name === TOKEN_FILE && pathVariable(env, name);
  if (!path) return { from: "env", name };
  if (!isPath(env[name] ?? "")) {
    throw new ConfigError(
      `${TOKEN_FILE} takes a path, and this looks like the token itself. Give the file's full path, or use COOLIFY_ACCESS_TOKEN.`,
    );
  }
  return { from: "file", path };
}

function listedConnections({ COOLIFY_INSTANCES: json }: Environment): EnvironmentConnection[] {
  if (!json) return [];
  return parseList(json).map((entry, index) => {
    const place = `COOLIFY_INSTANCES[${index}]`;
    const { name, url, token = "", ...others } = isJsonObject(entry) ? entry : {};
    if (typeof name !== "string" || typeof url !== "string" || typeof token !== "string") {
      throw new ConfigError(`${place} needs "name", "url" and "token" as text. ${INSTANCES_FIX}`);
    }
    if (Object.keys(others).length > 0) {
      throw new ConfigError(
        `${place} takes only "name", "url" and "token". For headers, move the connection to the config file and use "headersEnv".`,
      );
    }
    return {
      // Other MCP servers read this variable too, and allow capitals and dots in names.
      name: name.toLowerCase().replaceAll(".", "-"),
      url,
      urlVariable: `${place}.url`,
      credential: { from: "inline", variable: "COOLIFY_INSTANCES", token },
    };
  });
}

function parseList(json: string): unknown[] {
  try {
    const list: unknown = JSON.parse(json);
    if (Array.isArray(list)) return list;
  } catch {
    // The parser's own message quotes the text, tokens included.
  }
  throw new ConfigError(`COOLIFY_INSTANCES is not a JSON list. ${INSTANCES_FIX}`);
}
