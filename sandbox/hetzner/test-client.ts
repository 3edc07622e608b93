import { expect, onTestFinished } from "vitest";
import { type Action, type HetznerOptions, startHetzner } from "./index.ts";
import { specProblems } from "./spec-corrections.ts";

/** Actions are long, so nothing moves until a test calls `advance` or `settle`. */
export const ACTION_MS = 60_000;

export interface Body extends Record<string, unknown> {
  action?: Action;
  error?: { code: string; message: string };
}

/** A simulator that closes with the test, and a bare client that picks the host by the path. */
export async function setUp(options: HetznerOptions = {}, { checkSpec = true } = {}) {
  const sim = await startHetzner({ actionMs: ACTION_MS, ...options });
  onTestFinished(async () => {
    await sim.close();
    if (checkSpec) expect(specProblems(sim)).toEqual([]);
  });

  /** `line` is a method and a path, such as `GET /servers`. */
  async function call(line: string, body?: unknown, token = sim.token) {
    const [method, path = ""] = line.split(" ");
    const response = await fetch((path.startsWith("/storage_box") ? sim.accountUrl : sim.cloudUrl) + path, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const parsed: Body = JSON.parse((await response.text()) || "{}");
    return { status: response.status, headers: response.headers, body: parsed };
  }

  const get = async (path: string) => (await call(`GET ${path}`)).body;
  /** The status and error code, such as `423 locked`, or only the status. */
  async function outcome(line: string, body?: unknown, token?: string) {
    const reply = await call(line, body, token);
    return `${reply.status} ${reply.body.error?.code ?? ""}`.trim();
  }
  return { sim, call, get, outcome };
}
