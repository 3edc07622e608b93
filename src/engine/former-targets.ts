import { parseRef } from "../core/ref.ts";
import { isFields } from "../core/result.ts";
import type { Change, Step } from "../store/change.ts";
import type { ChangeFilter, Journal } from "../store/journal.ts";

const PAGE = 500;

/** The refs that the journal knows by a name, id or domain, for a resource that no longer answers to it. */
export async function formerTargets(
  journal: Journal,
  visible: ChangeFilter,
  text: string,
): Promise<string[]> {
  const refs = new Set<string>();
  let page: Change[] = [];
  do {
    page = await journal.list({ ...visible, before: page.at(-1) }, PAGE);
    for (const step of page.flatMap(({ steps }) => steps)) {
      if (step.target && wasCalled(step, text)) refs.add(step.target);
    }
  } while (page.length === PAGE);
  return [...refs];
}

function wasCalled({ target = "", title, diff }: Step, text: string): boolean {
  const ref = parseRef(target);
  if (!ref) return false;
  const described = diff.flatMap(({ field, before }) => {
    if (field === "name") return [before];
    return isFields(before) && field === ref.kind ? [before.name, before.domains].flat() : [];
  });
  // A title names its target after the kind, and any options after that.
  const [, rest] = title.replaceAll('"', "").split(` ${ref.kind.split("_").at(-1)} ${text}`);
  const titled = rest !== undefined && /^($|[;,:]| \(| (to|with|and|from|on|in) )/.test(rest);
  return ref.id === text || described.includes(text) || titled;
}
