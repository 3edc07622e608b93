// Has three real MCP clients read what `stackhand install` wrote, in a scratch home and without a network.
// The clients take about 900 MB from the npm registry, which is why this is not part of CI. Linux only.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";

const PREFIX = resolve(".tools/clients");
const STACKHAND = resolve("dist/stackhand.js");

/** Each client starts with a file that has a comment and CRLF. Codex lists its entries without starting them. */
const CLIENTS = [
  {
    id: "gemini",
    name: "@google/gemini-cli",
    version: "0.72.0",
    file: ".gemini/settings.json",
    text: '{\r\n  // mine\r\n  "security": { "folderTrust": { "enabled": false } }\r\n}\r\n',
    accepts: (entry) => new RegExp(`${entry}: .* - Connected`),
  },
  {
    id: "opencode",
    name: "opencode-ai",
    version: "1.19.5",
    file: ".config/opencode/opencode.jsonc",
    text: '{\r\n  // mine\r\n  "$schema": "https://opencode.ai/config.json",\r\n}\r\n',
    accepts: (entry) => new RegExp(`${entry} connected`),
  },
  {
    id: "codex",
    name: "@openai/codex",
    version: "0.177.3",
    file: ".codex/config.toml",
    text: '# mine\r\napproval_policy = "on-request"\r\n',
    accepts: (entry) => new RegExp(`^${entry} .*stackhand\\.js mcp.* enabled`, "m"),
  },
];

function installClients() {
  const isInstalled = ({ name, version }) => {
    const manifest = join(PREFIX, "node_modules", name, "package.json");
    return existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version === version;
  };
  if (CLIENTS.every(isInstalled)) return;
  const packages = CLIENTS.map(({ name, version }) => `${name}@${version}`);
  const args = ["install", "--prefix", PREFIX, "--save-exact", "--loglevel=error", ...packages];
  execFileSync("npm", args, { stdio: "inherit" });
}

const isolation = ["-n", "-rn"].find((flags) => spawnSync("unshare", [flags, "true"]).status === 0);
if (!isolation) {
  throw new Error(
    "unshare cannot make a network namespace here, and the clients are not run with a network.",
  );
}
installClients();

const home = mkdtempSync(join(tmpdir(), "stackhand-clients-"));
const project = join(home, "project");
const bare = { HOME: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
// The clients never get this variable. So `stackhand-edge` starts only if its entry says where the config is.
const shell = { ...bare, STACKHAND_CONFIG: join(home, "my settings", "stackhand.json") };

function runOffline(env, ...argv) {
  const options = { env, cwd: project, encoding: "utf8", input: "", timeout: 180_000 };
  const { status, stdout, stderr } = spawnSync("unshare", [isolation, ...argv], options);
  const output = stripVTControlCharacters(stdout + stderr).trim();
  if (status !== 0) throw new Error(`${argv.join(" ")} ended with ${status}:\n${output}`);
  return output;
}

function checkClient({ id, name, version, file, text, accepts }) {
  const path = join(home, file);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  runOffline(shell, STACKHAND, "install", "--client", id, "--yes");
  runOffline(shell, STACKHAND, "install", "--client", id, "--yes", "--connection", "edge", "--pin");

  const listed = runOffline(bare, join(PREFIX, "node_modules", ".bin", id), "mcp", "list");
  console.log(`${name} ${version}\n${listed}\n`);
  for (const entry of ["stackhand", "stackhand-edge"]) {
    if (!accepts(entry).test(listed)) throw new Error(`${name} did not accept "${entry}".`);
  }
  runOffline(shell, STACKHAND, "uninstall", "--client", id, "--yes");
  if (readFileSync(path, "utf8") !== text) throw new Error(`uninstall did not restore ${file}.`);
}

try {
  mkdirSync(project);
  const caddy = ["--provider", "caddy", "--name", "edge", "--url", "http://127.0.0.1:2019", "--no-check"];
  runOffline(shell, STACKHAND, "init", ...caddy);
  for (const client of CLIENTS) checkClient(client);
  console.log("All three accept both entries, and uninstall restores each file.");
} finally {
  rmSync(home, { recursive: true, force: true });
}
