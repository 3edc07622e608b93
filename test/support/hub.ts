import { seedDemo } from "../../sandbox/hub/seed.ts";
import { startTestHub } from "./hub-simulator.ts";
import { openStack } from "./stack.ts";

export const REVISIONS = ["both", "legacy"];

/** The demo's Hub as the connection `home`. `key` describes the key to use in place of the owner's. */
export async function openHub({ key, connection, ...options } = {}) {
  const hub = await startTestHub(options);
  seedDemo(hub);
  const token = key ? hub.addKey(key) : hub.token;
  const stack = openStack({ home: { provider: "hub", url: hub.url, token, ...connection } });
  return {
    ...stack,
    hub,
    token,
    /** Makes a change, approving its plan if it gets one. */
    async run(operation, args) {
      const result = await stack.write(operation, args);
      return result.outcome === "planned" ? stack.apply(result) : result;
    },
    async undo({ change }) {
      const result = await stack.call("undo", { change });
      return result.outcome === "planned" ? stack.apply(result) : result;
    },
    /** The arguments of each call that reached the tool. */
    sent: (tool) => hub.calls.filter(({ name }) => name === `hub_${tool}`).map((call) => call.arguments),
  };
}

export function appRef(name, store = "ci-marketplace") {
  return `home/hub_app/${name}:${store}`;
}

export async function hubSubject(secret, revisions) {
  const hub = await startTestHub({ revisions });
  const { urn } = hub.addApp({
    name: "shop",
    form_fields: [
      { type: "password", label: "Key", env_variable: "SHOP_ENTRY" },
      { type: "text", label: "Log level", env_variable: "LOG_LEVEL" },
    ],
    config: { SHOP_ENTRY: secret },
    logs: [`using ${secret}`],
  });
  const ref = `up/hub_app/${urn}`;
  const answer = (value) => (request) => ({
    jsonrpc: "2.0",
    id: request.body.id,
    result: { content: [{ type: "text", text: JSON.stringify(value) }], resultType: "complete" },
  });
  return {
    sim: hub,
    connection: { provider: "hub", url: hub.url, token: hub.token },
    kind: "hub_app",
    read: ["find", { kind: "hub_app" }],
    write: ["set_env", { targets: [ref], set: { LOG_LEVEL: "debug" } }],
    applied: async () => hub.app(urn).config.LOG_LEVEL === "debug",
    hollowSuccess: answer({ requestId: "7c1d0c9e-58a2-4a0e-9d53-0f6a2b1c4e77" }),
    showSecret: [
      ["get", { target: ref, view: "full" }],
      ["get", { target: ref, view: "env" }],
      ["logs", { target: ref }],
    ],
    withId: (id) => ["get", { target: `up/hub_app/${id}` }],
    readWhole: ["read_operation", { operation: "hub.system_load" }],
    readsOnly: { route: "hub_system_load" },
    hugeBody: (text) => answer({ text }),
    grow: async (count) => {
      for (let index = 0; index < count; index++) hub.addApp({ name: `app-${index}` });
    },
  };
}
