import * as z from "zod";
import { Problem } from "../core/problem.ts";
import { isJsonObject, type JsonObject } from "../core/result.ts";
import { validate } from "../engine/resolve/arguments.ts";
import { CallScope } from "../engine/runtime/call-scope.ts";
import type { Caller } from "../engine/runtime/caller.ts";
import { readJson } from "../gateway/body.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { addressOf, type HttpContext } from "../gateway/host-guard.ts";

/** The signed-in user. Has a separate id, so that no agent can apply a plan made in the dashboard. */
export const OPERATOR: Caller = { id: "dashboard", name: "dashboard", person: true };

export function operatorScope({ engine }: Gateway): CallScope {
  return new CallScope(engine, { caller: OPERATOR });
}

export async function fieldsOf(c: HttpContext): Promise<JsonObject> {
  const body = await readJson(c);
  if (isJsonObject(body)) return body;
  throw new Problem("invalid_arguments", "The body must be a JSON object.");
}

export async function bodyOf<Shape extends z.ZodRawShape>(c: HttpContext, shape: Shape) {
  return validate("this request", z.strictObject(shape), await fieldsOf(c));
}

/** Audits an action that is not a tool call, such as a sign-in or creating a key. */
export function auditAction(
  gateway: Gateway,
  c: HttpContext,
  act: string,
  subject?: string,
  change?: string,
): void {
  gateway.store.audit.record({
    at: Date.now(),
    caller: OPERATOR.id,
    name: OPERATOR.name,
    address: addressOf(c, gateway.settings),
    tool: act,
    subject: subject && gateway.engine.redactor.text(subject),
    outcome: "ok",
    change,
    ms: 0,
  });
}
