import { parseRef } from "../../core/ref.ts";
import { isJsonObject } from "../../core/result.ts";
import type { StepRecord } from "../../store/change.ts";
import type { ChangeFilter, Journal } from "../../store/journal.ts";

/** Names are not indexed, so only this many changes are searched. Older ones are still found by ref. */
const MAX_CHANGES_SEARCHED = 2000;

/** Finds in the journal the refs of deleted or renamed resources that once had this name, id or domain. */
export async function formerTargets(
  journal: Journal,
  visible: ChangeFilter,
  text: string,
): Promise<string[]> {
  const steps = (await journal.list(visible, MAX_CHANGES_SEARCHED)).flatMap((change) => change.steps);
  return [...new Set(steps.filter((step) => wasCalled(step, text)).flatMap(({ target }) => target ?? []))];
}

function wasCalled({ target = "", title, diff }: StepRecord, text: string): boolean {
  const ref = parseRef(target);
  if (!ref) return false;
  const described = diff.flatMap(({ field, before }) => {
    if (field === "name") return [before];
    return isJsonObject(before) && field === ref.kind ? [before.name, before.domains].flat() : [];
  });
  // A title names its target after the kind, and any options after that.
  const [, rest] = title.replaceAll('"', "").split(` ${ref.kind.split("_").at(-1)} ${text}`);
  const titled = rest !== undefined && /^($|[;,:]| \(| (to|with|and|from|on|in) )/.test(rest);
  return ref.id === text || described.includes(text) || titled;
}
