import { codeOf, messageOf, Problem } from "../core/problem.ts";

/** Runs work on the database, and turns any error into a `Problem` that names the cause and the fix. */
export interface Guard {
  <Value>(work: () => Promise<Value>): Promise<Value>;
  /** The number of errors so far. */
  errorCount: number;
}

/** The codes of SQLite, Node and PostgreSQL. */
const FULL = /^(SQLITE_FULL|ENOSPC|EDQUOT|53100)$/;
const DAMAGED = /^(SQLITE_(CORRUPT|NOTADB)|XX00[12])/;

export function guardFor(subject: string, usualFix: string): Guard {
  const guard = async <Value>(work: () => Promise<Value>) => {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Problem) throw error;
      guard.errorCount++;
      const cause = messageOf(error) || codeOf(error);
      throw new Problem(
        "store_unavailable",
        `${subject} cannot be used (${cause}), and no write is sent without it. ${fixFor(error) ?? usualFix}`,
      );
    }
  };
  guard.errorCount = 0;
  return guard;
}

function fixFor(error: unknown): string | undefined {
  const code = codeOf(error) ?? "";
  if (FULL.test(code)) return "Free some space on its disk, and try again.";
  // A row with invalid JSON is corruption that the database itself does not detect.
  if (!DAMAGED.test(code) && !(error instanceof SyntaxError)) return undefined;
  return (
    "It is damaged. Stop Stackhand, and restore it from a backup, or move it aside to start a new one " +
    "without its history and keys."
  );
}
