import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { LOCAL_AGENT } from "../../src/engine/runtime/caller.ts";
import { Engine } from "../../src/engine/runtime/engine.ts";
import { providers } from "../../src/providers/registry.ts";
import { callTool } from "../../src/tools/call.ts";

export function scratchDir(parent = tmpdir()) {
  const dir = mkdtempSync(join(parent, "stackhand-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/**
 * For the store and other files that are synced at each write, which costs nothing in Linux's memory file system.
 * Docker lets no program run from there, and keeps it small.
 */
export function memoryDir() {
  return scratchDir(existsSync("/dev/shm") ? "/dev/shm" : tmpdir());
}

/**
 * Writes a config file, and returns the environment that points at it.
 * Connections are given as in that file, except that `token` holds the token itself.
 */
export function configure(connections, { capability = "full", env = {} } = {}) {
  const dir = scratchDir();
  const tokens = {};
  const entries = Object.entries(connections).map(([name, { token, ...settings }]) => {
    const tokenEnv = token && `TEST_TOKEN_${Object.keys(tokens).length}`;
    if (tokenEnv) tokens[tokenEnv] = token;
    return [name, { settleMs: 0, tokenEnv, ...settings }];
  });
  const path = join(dir, "config.json");
  const file = { version: 1, capability: capability ?? undefined, connections: Object.fromEntries(entries) };
  writeFileSync(path, JSON.stringify(file));
  return {
    HOME: dir,
    STACKHAND_CONFIG: path,
    STACKHAND_DATA_DIR: join(memoryDir(), "data"),
    ...tokens,
    ...env,
  };
}

/** An engine in this process for the length of one test. Results come back as a client would parse them. */
export function openStack(connections, options) {
  return openStackIn(configure(connections, options));
}

export function openStackIn(env, entries = providers) {
  const engine = new Engine(loadConfig(env, entries), entries);
  onTestFinished(() => engine.close());

  const call = async (tool, args = {}, request = {}) =>
    JSON.parse(JSON.stringify(await callTool(engine, tool, args, { caller: LOCAL_AGENT, ...request })));
  const applied = new Set();
  const apply = (plan, more) => {
    applied.add(plan.change);
    return call("apply", { change: plan.change, confirm: plan.confirm, ...more });
  };
  return {
    env,
    engine,
    call,
    read: (operation, args, more) => call("read_operation", { operation, args, ...more }),
    write: (operation, args, more) => call("write_operation", { operation, args, ...more }),
    apply,
    /** The undo of what took a plan may take one too, which is then applied. */
    async undo({ change }) {
      const result = await call("undo", { change });
      return result.outcome === "planned" && applied.has(change) ? apply(result) : result;
    },
  };
}

/** A `{columns, rows}` table as a list of objects. */
export function rowsOf({ columns, rows }) {
  return rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]])));
}
