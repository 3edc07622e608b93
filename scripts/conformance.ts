// Runs the official MCP conformance scenarios that apply against `stackhand serve`, with a key, at /mcp.
// The others need the suite's own fixture tools, or a capability that Stackhand does not declare.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { serveWithKey } from "./conformance-target.ts";

const TOOLS = resolve(".tools");
const [RELEASED, NEWER] = ["0.1.13", "0.2.0-alpha.12"];

const EITHER_REVISION = [
  "tools-list",
  "prompts-list",
  "resources-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];
const LEGACY = ["server-initialize", "ping", ...EITHER_REVISION];
const MODERN = [
  "server-stateless",
  "http-header-validation",
  "caching",
  "sep-2164-resource-not-found",
  "input-required-result-unsupported-methods",
  ...EITHER_REVISION,
];
const RUNS = [
  { suite: RELEASED, revision: "2025-11-25", scenarios: LEGACY },
  { suite: NEWER, revision: "2025-11-25", scenarios: [...LEGACY, "server-session-lifecycle"] },
  { suite: NEWER, revision: "2026-07-28", scenarios: MODERN },
];

/** Checks that call the fixture tool `test_missing_capability`. The suite fails if one of them passes. */
const EXPECTED_FAILURES = [
  "server-stateless:sep-2575-server-rejects-undeclared-capability",
  "server-stateless:sep-2575-missing-capability-http-400",
];

function findOrInstallNode22(): string {
  if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath;
  const prefix = join(TOOLS, "node22");
  const node = join(prefix, "bin", "node");
  if (existsSync(node)) return node;
  const args = ["create", "--quiet", "--yes", "--prefix", prefix, "--channel", "conda-forge", "nodejs=22"];
  try {
    execFileSync("micromamba", args, { stdio: "inherit" });
  } catch (error) {
    throw new Error("Node 22 could not be installed. Install micromamba, or run this on Node 22 or later.", {
      cause: error,
    });
  }
  return node;
}

function install(version: string): string {
  const name = "@modelcontextprotocol/conformance";
  const prefix = join(TOOLS, `conformance-${version}`);
  const flags = ["--save-exact", "--ignore-scripts", "--prefer-offline", "--no-audit", "--loglevel=error"];
  execFileSync("npm", ["install", "--prefix", prefix, ...flags, `${name}@${version}`]);
  return join(prefix, "node_modules", name, "dist", "index.js");
}

async function runScenario([node, ...args]: string[], folder: string) {
  const child = spawn(node, args, { cwd: folder, stdio: ["ignore", "pipe", "pipe"], timeout: 120_000 });
  const [[code], ...output] = await Promise.all([
    once(child, "close"),
    text(child.stdout),
    text(child.stderr),
  ]);
  const checks = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith("checks.json"))
    .flatMap((path) => JSON.parse(readFileSync(join(folder, path), "utf8")));
  const count = (wanted: string) => checks.filter(({ status }) => status === wanted).length;
  // A scenario that was skipped exits with 0 too.
  const ok = code === 0 && count("SUCCESS") > 0;
  if (!ok) console.error(output.join("\n"));
  return { passed: count("SUCCESS"), failed: count("FAILURE"), ok };
}

const commands = {
  [RELEASED]: [process.execPath, install(RELEASED)],
  [NEWER]: [findOrInstallNode22(), install(NEWER)],
};
const scratch = mkdtempSync(join(tmpdir(), "stackhand-conformance-"));
const baseline = join(scratch, "expected-failures.yaml");
writeFileSync(baseline, JSON.stringify({ server: EXPECTED_FAILURES }));

const rows = [];
try {
  await serveWithKey(scratch, async (url) => {
    for (const { suite, revision, scenarios } of RUNS) {
      const options = suite === NEWER ? ["--spec-version", revision, "--expected-failures", baseline] : [];
      for (const scenario of scenarios) {
        const folder = mkdtempSync(join(scratch, "results-"));
        const args = ["server", "--url", url, "--scenario", scenario, "--output-dir", folder, ...options];
        rows.push({
          suite,
          revision,
          scenario,
          ...(await runScenario([...commands[suite], ...args], folder)),
        });
      }
    }
  });
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
console.table(rows);
console.log(
  `Expected to fail, because they need the suite's fixture tool:\n  ${EXPECTED_FAILURES.join("\n  ")}`,
);
process.exitCode = rows.every(({ ok }) => ok) ? 0 : 1;
