import type { JsonObject, Result } from "../../core/result.ts";
import { CSRF_HEADER } from "../contract.ts";

/** Stored in localStorage, whose scope, unlike a cookie's, includes the port. */
const CSRF_ITEM = "stackhand.csrf";

/** Emits `signed-out` when the session ends, and `changed` when displayed data may be out of date. */
export const appEvents = new EventTarget();

export function announceChange(): void {
  appEvents.dispatchEvent(new Event("changed"));
}

export function isSignedIn(): boolean {
  return localStorage.getItem(CSRF_ITEM) !== null;
}

export async function signIn(token: string): Promise<void> {
  const { csrf } = await send<{ csrf: string }>("POST", "session", { token });
  localStorage.setItem(CSRF_ITEM, csrf);
}

export async function signOut(): Promise<void> {
  await send("DELETE", "session");
  forgetSession();
}

function forgetSession(): void {
  localStorage.removeItem(CSRF_ITEM);
  appEvents.dispatchEvent(new Event("signed-out"));
}

/** `path` is below `api/`, and relative so that a proxy may serve the gateway in a folder. */
export async function send<Reply>(method: string, path: string, body?: JsonObject): Promise<Reply> {
  const unsure = method === "GET" ? "" : " If this was a change, look under Changes before you repeat it.";
  const response = await fetch(`api/${path}`, {
    method,
    headers: { [CSRF_HEADER]: localStorage.getItem(CSRF_ITEM) ?? "", "content-type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error(`Stackhand does not answer. Check that stackhand serve is running.${unsure}`);
  });
  if (response.ok) return response.json();

  const { message } = await response.json().catch(() => ({}));
  const isSigningIn = method === "POST" && path === "session";
  if (!isSigningIn && (response.status === 401 || message?.includes(CSRF_HEADER))) forgetSession();
  throw new Error(message ?? `A proxy in front of Stackhand answered ${response.status}.${unsure}`);
}

export function load<Reply>(path: string, query: Record<string, string | undefined> = {}): Promise<Reply> {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return send("GET", `dashboard/${path}?${new URLSearchParams(given)}`);
}

export function callTool(tool: string, args: JsonObject): Promise<Result> {
  return send("POST", "dashboard/call", { tool, args });
}

/** Calls a read tool, and throws unless its outcome is `ok`. */
export async function readTool(tool: string, args: JsonObject): Promise<Result> {
  const result = await callTool(tool, args);
  if (result.outcome === "ok") return result;
  throw new Error(result.message);
}

export function rejectPlan(id: string, reason?: string): Promise<unknown> {
  return send("POST", `dashboard/changes/${id}/reject`, { reason });
}
