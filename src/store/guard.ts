import { codeOf, messageOf, Problem } from "../core/problem.ts";

/** Runs work on the database, and turns any fault into a problem that names the cause and the fix. */
export type Guard = <Value>(work: () => Promise<Value>) => Promise<Value>;

export function guardFor(subject: string, fix: string): Guard {
  return async (work) => {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Problem) throw error;
      const cause = messageOf(error) || codeOf(error);
      throw new Problem(
        "store_unavailable",
        `${subject} cannot be used (${cause}), and no write is sent without it. ${fix}`,
      );
    }
  };
}
