import {
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResponse,
  type JSONRPCMessage,
} from "@modelcontextprotocol/server";
import { isDeeperThan } from "../core/depth.ts";

/** Arguments may have 64 levels, and their envelope adds a few. */
export const MAX_DEPTH = 70;

/** All of a batch's requests run at once, and their results are held until the last has ended. */
const MAX_MESSAGES = 20;

function isMessage(item: unknown): item is JSONRPCMessage {
  return isJSONRPCRequest(item) || isJSONRPCNotification(item) || isJSONRPCResponse(item);
}

/** Validates a JSON-RPC batch (revision 2025-03-26). One invalid item rejects the whole batch. */
export function readBatch(items: unknown[]): { messages: JSONRPCMessage[] } | { fault: string } {
  if (items.length === 0 || items.length > MAX_MESSAGES)
    return { fault: `A batch holds 1 to ${MAX_MESSAGES} messages.` };
  if (isDeeperThan(items, MAX_DEPTH))
    return { fault: `The batch is nested more than ${MAX_DEPTH} levels deep.` };
  if (!items.every(isMessage)) return { fault: "An item of the batch is not a JSON-RPC message." };
  const requests = items.filter(isJSONRPCRequest);
  if (requests.some(({ method }) => method === "initialize"))
    return { fault: "Send initialize by itself, not in a batch." };
  if (new Set(requests.map(({ id }) => id)).size < requests.length)
    return { fault: "Give each request of a batch its own id." };
  return { messages: items };
}
