import { CallScope } from "../../src/engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../src/engine/runtime/caller.ts";
import { openStack } from "../support/stack.ts";

/** Opens the Docker connection `box`. `context` gives what its provider gets while it sends a write. */
export async function openBox(settings) {
  const stack = openStack({ box: { provider: "docker", ...settings } }, { env: { PATH: process.env.PATH } });
  const handle = await stack.engine.connect(stack.engine.config.connections[0]);
  const context = (options) =>
    new CallScope(stack.engine, { caller: LOCAL_AGENT }).contextWith(handle, { mayMutate: true, ...options });
  return { ...stack, context };
}
