import http from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { startBackend } from "../../test/support/caddy.ts";
import { exchange } from "./exchange.ts";

test("a request that waited for a busy connection and lost its reply may have been acted on", async () => {
  const { port } = await startBackend((request, response) =>
    request.method === "POST" ? response.destroy() : response.end(),
  );
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  const send = (method) => exchange({ host: "127.0.0.1", port, agent, method }, undefined);

  const [, queued] = await Promise.allSettled([send("GET"), send("POST")]);
  expect(queued.reason).toMatchObject({ failure: "lost", impact: "unknown" });
});
