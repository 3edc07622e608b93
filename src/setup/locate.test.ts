import { expect, test } from "vitest";
import { scratchHome } from "../../test/support/home.ts";
import { detectClients, fileToEdit, resolveClients } from "./locate.ts";

test.each([
  ["claude-desktop", "darwin", {}, "/h/Library/Application Support/Claude/claude_desktop_config.json"],
  ["claude-desktop", "win32", { APPDATA: "/roaming" }, "/roaming/Claude/claude_desktop_config.json"],
  ["vscode", "linux", { XDG_CONFIG_HOME: "/xdg" }, "/xdg/Code/User/mcp.json"],
  ["zed", "darwin", {}, "/h/.config/zed/settings.json"],
  ["zed", "win32", { APPDATA: "/roaming" }, "/roaming/Zed/settings.json"],
  ["codex", "linux", { CODEX_HOME: "/codex" }, "/codex/config.toml"],
  ["hermes", "linux", { HERMES_HOME: "relative" }, "/h/.hermes/config.yaml"],
  ["gemini", "linux", { GEMINI_CLI_HOME: "/gemini" }, "/gemini/.gemini/settings.json"],
  ["kimi", "linux", { KIMI_CODE_HOME: "/kimi" }, "/kimi/mcp.json"],
])("%s on %s with %j", (id, platform, env, file) => {
  const machine = { env: { HOME: "/h", ...env }, cwd: "/project", platform };
  expect(resolveClients([id], machine).map((client) => fileToEdit(client, "user", machine))).toEqual([file]);
});

test("clients are found by what they have left, and a file that exists is preferred", () => {
  const home = scratchHome({ ".claude.json": "{}", ".kimi/x": "", ".config/opencode/opencode.jsonc": "{}" });
  const machine = { env: home.env, cwd: home.path("project"), platform: "linux" };
  const files = (scope) => detectClients(scope, machine).map((client) => fileToEdit(client, scope, machine));
  expect(files("user")).toEqual(
    [".claude.json", ".config/opencode/opencode.jsonc", ".kimi/mcp.json"].map(home.path),
  );
  expect(files("project")).toEqual(["project/.mcp.json", "project/opencode.json"].map(home.path));
  expect(resolveClients(["kimi"], machine).map(({ id }) => id)).toEqual(["kimi-cli"]);
});

const PACKAGED = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude";
const PLAIN = "AppData/Roaming/Claude";
const FILE = "claude_desktop_config.json";

test.each([
  ["its package's file", [`${PACKAGED}/${FILE}`, `${PLAIN}/${FILE}`], PACKAGED],
  ["a new file in its package", [`${PACKAGED}/logs`], PACKAGED],
  [
    "the plain file, which a new one in its package would hide",
    [`${PACKAGED}/logs`, `${PLAIN}/${FILE}`],
    PLAIN,
  ],
])("Claude Desktop from the Windows store gets %s", (_, files, folder) => {
  const home = scratchHome(Object.fromEntries(files.map((file) => [file, "{}"])));
  const machine = { env: home.env, cwd: home.path("project"), platform: "win32" };
  expect(detectClients("user", machine).map((client) => fileToEdit(client, "user", machine))).toEqual([
    home.path(`${folder}/${FILE}`),
  ]);
});
