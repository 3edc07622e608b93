import type { Environment } from "../config/types.ts";
import type { Capability } from "../core/capability.ts";
import type { JsonObject } from "../core/result.ts";
import type { EndedCall } from "../engine/runtime/call-scope.ts";
import { callerWithKey } from "../engine/runtime/caller.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { openEngine } from "../open.ts";
import { callTool } from "../tools/call.ts";

/** Makes real calls as three agents, so that the dashboard has keys, history, plans and a fault to show. */
export async function seedDemoHistory(env: Environment, cutPower: () => void): Promise<void> {
  const engine = openEngine(env);
  try {
    const monitor = await createAgent(engine, "monitor", "read");
    const releases = await createAgent(engine, "releases", "write");
    const assistant = await createAgent(engine, "assistant", "write");
    await Promise.all([
      monitor("diagnose", {}),
      monitor("control", { targets: ["shop"], action: "restart" }),
      releases("deploy", { targets: ["api"] }),
      releases("set_env", { targets: ["shop"], set: { LOG_LEVEL: "debug" } }),
      assistant("expose", { domain: "store.example.com", to: "shop" }),
      assistant("report", { topic: "unused" }),
    ]);
    await assistant("write_operation", { operation: "hetzner.delete_volume", args: { id: "old-uploads" } });
    await assistant("write_operation", {
      operation: "hetzner.create_volume",
      args: { name: "blog-media", size: 50, location: "fsn1" },
    });
    await releases("write_operation", { operation: "coolify.delete_application", args: { uuid: "docs" } });
    cutPower();
  } finally {
    await engine.close();
  }
}

async function createAgent(engine: Engine, name: string, capability: Capability) {
  const { keys, audit } = await engine.store();
  const key = await keys.create(name, { capability });
  await keys.markUsed(key.id);
  const caller = callerWithKey(key);
  const observe = (call: EndedCall) => audit.record({ at: Date.now(), caller: caller.id, name, ...call });
  return (tool: string, args: JsonObject) => callTool(engine, tool, args, { caller, observe });
}
