import { onTestFinished } from "vitest";
import { type CaddyUiOptions, startCaddyUi } from "./index.ts";

interface Extras {
  token?: string;
  /** The cookie's value. */
  server?: number | string;
}

export async function setUp(options: CaddyUiOptions = {}) {
  const ui = await startCaddyUi(options);
  onTestFinished(() => ui.close());

  /** A path without a leading slash is under `/api/v1`. `URLSearchParams` go as a form, the rest as JSON. */
  async function send(operation: string, body?: unknown, { token = ui.token, server }: Extras = {}) {
    const [method, path = ""] = operation.split(" ");
    const response = await fetch(new URL(path, `${ui.url}/api/v1/`), {
      method,
      body: body instanceof URLSearchParams ? body : JSON.stringify(body),
      redirect: "manual",
      headers: {
        authorization: `Bearer ${token}`,
        ...(server !== undefined && { cookie: `caddyui_server=${server}` }),
      },
    });
    const text = await response.text();
    const json = response.headers.get("content-type") === "application/json" ? JSON.parse(text) : undefined;
    return { status: response.status, location: response.headers.get("location"), text, json };
  }

  return { ui, send };
}
