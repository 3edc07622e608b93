import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { onTestFinished } from "vitest";
import { type HubOptions, type HubSimulator, startHub } from "./index.ts";

export const REVISIONS = ["2025-11-25", "2026-07-28"] as const;

type Revision = (typeof REVISIONS)[number];
type Arguments = Record<string, unknown>;

/** The official client. Tools are named without `hub_`, and `app` stands for an official app's URN. */
export async function connect(hub: HubSimulator, revision: Revision, token = hub.token) {
  const negotiates = revision === "2026-07-28";
  const client = new Client(
    { name: "test", version: "1" },
    negotiates ? { versionNegotiation: { mode: "auto" } } : {},
  );
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(hub.endpoint), { requestInit }));
  onTestFinished(() => client.close());

  async function raw(name: string, { app, ...args }: Arguments = {}) {
    const urn = app ? { appUrn: `${app}:ci-marketplace` } : {};
    const result = await client.callTool({ name: `hub_${name}`, arguments: { ...urn, ...args } });
    const [first] = result.content;
    return { ...result, text: first?.type === "text" ? first.text : "" };
  }

  return {
    client,
    raw,
    tools: async () => (await client.listTools()).tools,
    /** The parsed reply. Throws the text of an `isError`. */
    async call(name: string, args?: Arguments) {
      const { isError, text } = await raw(name, args);
      if (isError) throw new Error(text);
      return JSON.parse(text);
    },
  };
}

export const STEP_MS = 10_000;

/** Steps are long, so that operations move only when a test advances the clock. */
export async function open(options: HubOptions = {}, revision: Revision = "2026-07-28") {
  const hub = await startHub({ stepMs: STEP_MS, pullMs: 1, ...options });
  const connection = await connect(hub, revision).finally(() => onTestFinished(() => hub.close()));
  return { hub, ...connection };
}
