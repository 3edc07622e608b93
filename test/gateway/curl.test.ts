import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { demoEnvironment, spawnGateway } from "../support/gateway.ts";
import { outputIfInstalled } from "../support/installed.ts";
import { rowsOf } from "../support/stack.ts";

const page = readFileSync(new URL("../../docs/gateway.md", import.meta.url), "utf8");
const section = page.split(/^## /m).find((each) => each.startsWith("A handshake with curl"));
const [legacy, modern] = [...section.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);

function runShell(script, { url, env }, key) {
  return promisify(execFile)("sh", ["-euc", script], {
    env: { PATH: process.env.PATH, HOME: env.HOME, MCP_URL: `${url}/mcp`, STACKHAND_KEY: key },
  });
}

describe.skipIf(!outputIfInstalled("curl", ["--version"]))("the manual's curl commands", () => {
  test("list the applications in both revisions, and end their session", async () => {
    const { sim, env } = await demoEnvironment();
    const gateway = await spawnGateway(env);
    const key = await gateway.makeKey({ capability: "read" });
    const { stdout } = await runShell([legacy, modern, 'echo "$session"'].join("echo\n"), gateway, key);

    const [older, newer, session] = stdout.split("\n").filter(Boolean);
    const names = sim.state.applications.map(({ name }) => name).sort();
    for (const reply of [older, newer]) {
      const { data } = JSON.parse(JSON.parse(reply).result.content[0].text);
      expect(
        rowsOf(data)
          .map(({ name }) => name)
          .sort(),
      ).toEqual(names);
    }
    expect(JSON.parse(newer).result.resultType).toBe("complete");
    expect(session).toMatch(/^[\w.-]{40,}$/);
    expect((await gateway.rpc(key, "ping", {}, { headers: { "mcp-session-id": session } })).status).toBe(404);
  });

  test("fail with a wrong key", async () => {
    const gateway = await spawnGateway((await demoEnvironment()).env);
    await expect(runShell(legacy, gateway, "shk_wrong")).rejects.toMatchObject({
      stderr: expect.stringContaining("401"),
    });
  });
});
