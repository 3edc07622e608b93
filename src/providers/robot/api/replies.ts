import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { requestFor } from "./request.ts";

/** The lists that answer 404 when they are empty, with the error code of that answer. */
const EMPTY_AS_404: Record<string, string> = {
  "/server": "SERVER_NOT_FOUND",
  "/ip": "NOT_FOUND",
  "/subnet": "NOT_FOUND",
  "/reset": "NOT_FOUND",
  "/failover": "NOT_FOUND",
  "/rdns": "NOT_FOUND",
  "/key": "NOT_FOUND",
  "/firewall/template": "NOT_FOUND",
  "/vswitch": "NOT_FOUND",
  "/order/server/product": "NOT_FOUND",
  "/order/server/transaction": "NOT_FOUND",
  "/order/server_market/product": "NOT_FOUND",
  "/order/server_market/transaction": "NOT_FOUND",
  "/order/server_addon/{server_number}/product": "NOT_FOUND",
  "/order/server_addon/transaction": "NOT_FOUND",
};

export const anyRecord = z.looseObject({});

/** Robot returns some ids as numbers in one reply and as strings in another. */
export const idText = z.union([z.string(), z.number()]).transform(String);

/** A missing value becomes null, since the journal's JSON would drop undefined. */
export const textOrNull = z.string().nullable().default(null);

/** A schema that unwraps `{"<wrapper>": …}`. */
export function wrapped<Body>(wrapper: string, shape: z.ZodType<Body>): z.ZodType<Body> {
  return anyRecord.transform((body) => body[wrapper]).pipe(shape);
}

export function getOne<Body>(context: Context, path: string, args: JsonObject, shape: z.ZodType<Body>) {
  return context.http.json(requestFor({ method: "GET", path }, args), shape);
}

export async function getList<Item>(context: Context, path: string, args: JsonObject, item: z.ZodType<Item>) {
  return (await undefinedOnCode(EMPTY_AS_404[path], getOne(context, path, args, z.array(item)))) ?? [];
}

/** Resolves to undefined if Robot answers with this error code. Other errors are rethrown. */
export async function undefinedOnCode<Body>(
  code: string | undefined,
  reply: Promise<Body>,
): Promise<Body | undefined> {
  try {
    return await reply;
  } catch (error) {
    const isAnswer = error instanceof ProviderProblem && error.impact === "none";
    if (isAnswer && code !== undefined && error.code === code) return undefined;
    throw error;
  }
}
