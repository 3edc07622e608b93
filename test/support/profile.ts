import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startTestCoolify } from "./coolify.ts";
import { connectHttp, spawnGateway } from "./gateway.ts";
import { connectMcp } from "./program.ts";
import { memoryDir, scratchDir } from "./stack.ts";

export const PROFILE = ["--profile", "vbcdx-coolify"];

/** A file as the contract wants it, in a folder of its own. */
export function privateFile(content) {
  const folder = join(realpathSync(scratchDir()), "private");
  mkdirSync(folder, { mode: 0o700 });
  const path = join(folder, "agent.env");
  writeFileSync(path, content, { mode: 0o600 });
  return path;
}

export const credentialText = (token) => `VBCDX_AGENTS_ROLE=devops\nVBCDX_AGENTS_TOKEN=${token}\n`;

export function profileEnv(sim, more = {}) {
  const HOME = scratchDir();
  return {
    HOME,
    STACKHAND_DATA_DIR: join(memoryDir(), "data"),
    VBCDX_COOLIFY_URL: sim?.url,
    VBCDX_COOLIFY_WRITES: "full",
    ...more,
  };
}

/** Calls give the envelope. Having listed the tools, the client holds each one against its output schema. */
export async function envelopesOf(client, shared = () => ({})) {
  await client.listTools();
  return async (name, args = {}) => {
    const result = await client.callTool({ name, arguments: { ...shared(name), ...args } });
    const envelope = result.structuredContent;
    expect(result.isError).toBe(!["ok", "accepted"].includes(envelope.outcome));
    expect(["data", "reason", "message"].map((key) => key in envelope)).toEqual([
      !result.isError,
      result.isError,
      result.isError,
    ]);
    expect(result.content).toEqual([
      { type: "text", text: expect.stringContaining(`outcome: ${envelope.outcome} (${envelope.effect})\n`) },
    ]);
    return envelope;
  };
}

/** The built program on the simulator. `as` gives calls with another token. */
export async function openProfile({ transport = "stdio", env: more, coolify, ...clientOptions } = {}) {
  const sim = await startTestCoolify(coolify);
  const env = profileEnv(sim, more);
  const server =
    transport === "stdio"
      ? await connectMcp(env, { ...clientOptions, args: ["mcp", ...PROFILE] })
      : await spawnGateway(env, ["serve", ...PROFILE, "--port", "0"]);
  const as = async (token) => {
    if (transport === "http")
      return envelopesOf((await connectHttp(`${server.url}/mcp`, token, clientOptions)).client);
    const credential_file = privateFile(credentialText(token));
    return envelopesOf(server.client, (name) => (name === "health" ? {} : { credential_file }));
  };
  const writes = () => sim.requests.filter(({ mutating }) => mutating);
  return { sim, env, server, as, call: await as(sim.token), writes, shop: sim.application("shop") };
}

export function newApplication(sim, more = {}) {
  return {
    project_uuid: sim.project("webshop").uuid,
    server_uuid: sim.server("web-1").uuid,
    environment_name: "production",
    git_repository: "https://git.example.com/example/site.git",
    git_branch: "main",
    build_pack: "nixpacks",
    ...more,
  };
}

export const confirmDeletion = (uuid, volumes = false) =>
  `delete application ${uuid} delete_configurations=false delete_volumes=${volumes} delete_connected_networks=false docker_cleanup=false`;
