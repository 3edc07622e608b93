import { lacksAbility } from "../dialect.ts";

/** Resolves to undefined if the token lacks the ability to read. */
export function ifReadable<Value>(read: Promise<Value>): Promise<Value | undefined> {
  return read.catch((error: unknown) => {
    if (lacksAbility(error)) return undefined;
    throw error;
  });
}
