import { lacksAbility } from "../dialect.ts";

/** The value, or nothing for a token that may act but not read. */
export function ifReadable<Value>(read: Promise<Value>): Promise<Value | undefined> {
  return read.catch((error: unknown) => {
    if (lacksAbility(error)) return undefined;
    throw error;
  });
}
