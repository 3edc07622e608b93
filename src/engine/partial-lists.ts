import { toProblem } from "../core/problem.ts";
import type { Unchecked } from "../core/result.ts";
import type { Link } from "./link.ts";
import type { Scope } from "./scope.ts";
import { type Failure, type Source, uncheckedOf } from "./survey.ts";

/** The sources that could not be listed, and what the lists of the others leave out. */
export async function gapsIn(scope: Scope, sources: Source[], failures: Failure[]): Promise<Unchecked[]> {
  const answered = sources
    .map(({ link }) => link)
    .filter((link) => !failures.some((each) => each.link === link));
  return [...(uncheckedOf(failures, sources) ?? []), ...(await omissionsOf(scope, answered))];
}

/** What the lists of these connections leave out without a sign. Pass only those that have just answered. */
export async function omissionsOf(scope: Scope, links: Link[]): Promise<Unchecked[]> {
  const found = [...new Set(links)].map(async (link) => {
    const message = await link.provider
      .omits?.(scope.context(link))
      .catch((error: unknown) => `Whether its lists are whole is not known: ${toProblem(error).message}`);
    return message ? [{ source: link.name, message }] : [];
  });
  return (await Promise.all(found)).flat();
}
