// Installs the committed project outside the checkout, both ways that users can, and uses what was installed.
// This needs the npm registry, so it is not part of `npm test`.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { NOTICES_FILE } from "./notices/notices.mjs";

const INSPECTOR = "@modelcontextprotocol/inspector@2.12.0";
/** The Inspector prints this notice to stderr on every run. It is not a warning. */
const SECRET_STORE_NOTICE = /^\[mcp-inspector\] (Secrets are not written|How the secret store).*$/gm;

const scratch = mkdtempSync(join(tmpdir(), "stackhand-package-"));
const run = (command, args, options) =>
  execFileSync(command, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], ...options });

function install(name, source, executable = "stackhand") {
  const prefix = join(scratch, name);
  run("npm", ["install", "--prefix", prefix, "--loglevel=error", source], { cwd: scratch });
  return join(prefix, "node_modules", ".bin", executable);
}

function checkDemo(source, program) {
  const tour = run(program, ["demo"], { cwd: scratch, stdio: "pipe" });
  if (!tour.includes("simulated"))
    throw new Error(`The demo did not run when installed from ${source}:\n${tour}`);
  console.log(`The demo runs when installed from ${source}.`);
}

function checkNotices(source, program) {
  const notices = readFileSync(join(program, "../../stackhand", NOTICES_FILE), "utf8");
  if (!/^zod .*\n\nMIT License/m.test(notices))
    throw new Error(`The third-party notices lack a bundled package when installed from ${source}.`);
  console.log(`The third-party notices are present when installed from ${source}.`);
}

function checkWithInspector(program) {
  const inspector = install("inspector", INSPECTOR, "mcp-inspector");
  const env = {
    COOLIFY_URL: "http://127.0.0.1:1",
    COOLIFY_TOKEN: "unused",
    CADDY_ADMIN_URL: "http://127.0.0.1:1",
  };
  const server = { command: program, args: ["mcp"], env: { ...env, STACKHAND_CAPABILITY: "full" } };
  const config = join(scratch, "inspector.json");
  writeFileSync(config, JSON.stringify({ mcpServers: { stackhand: server } }));

  for (const era of ["legacy", "modern"]) {
    const args = [
      "--cli",
      "--config",
      config,
      "--server",
      "stackhand",
      "--method",
      "tools/list",
      "--strict",
      "--protocol-era",
      era,
    ];
    const { status, stdout, stderr } = spawnSync(inspector, args, {
      encoding: "utf8",
      env: { PATH: process.env.PATH, HOME: scratch, MCP_INSPECTOR_SECRET_STORE: "memory" },
    });
    if (status !== 0 || stderr.replace(SECRET_STORE_NOTICE, "").trim() !== "")
      throw new Error(`The Inspector's strict check failed (${era}):\n${stderr}`);
    console.log(
      `The Inspector's strict check is clean for ${JSON.parse(stdout).tools.length} tools (${era}).`,
    );
  }
}

try {
  const tarball = run("npm", ["pack", "--silent", "--pack-destination", scratch]).trim().split("\n").at(-1);
  const packed = install("packed", join(scratch, tarball));
  const cloned = install("cloned", `git+${pathToFileURL(process.cwd())}`);
  for (const check of [checkDemo, checkNotices]) {
    check("npm pack", packed);
    check("a git URL", cloned);
  }
  checkWithInspector(packed);
  run("npx", ["vitest", "run", "test/main-job.test.ts"], {
    stdio: "inherit",
    env: { ...process.env, STACKHAND_BIN: packed },
  });
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
