import * as z from "zod";
import { Problem } from "../core/problem.ts";
import { type Fields, isFields } from "../core/result.ts";
import { validate } from "../engine/arguments.ts";
import type { Caller } from "../engine/caller.ts";
import { Scope } from "../engine/scope.ts";
import { readJson } from "../gateway/body.ts";
import { addressOf, type Visit } from "../gateway/door.ts";
import type { Gateway } from "../gateway/gateway.ts";

/** Whoever is signed in. An id of its own, so that no agent can apply a plan that was made here. */
export const OPERATOR: Caller = { id: "dashboard", name: "dashboard", person: true };

export function operatorScope({ engine }: Gateway): Scope {
  return new Scope(engine, { caller: OPERATOR });
}

export async function fieldsOf(c: Visit): Promise<Fields> {
  const body = await readJson(c);
  if (isFields(body)) return body;
  throw new Problem("invalid_arguments", "The body must be a JSON object.");
}

export async function bodyOf<Shape extends z.ZodRawShape>(c: Visit, shape: Shape) {
  return validate("this request", z.strictObject(shape), await fieldsOf(c));
}

/** Puts what is no tool call, such as a sign-in or a new key, in the audit log. */
export function recordAct(gateway: Gateway, c: Visit, act: string, subject?: string, change?: string): void {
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
