import type { Check } from "../provider-api/write.ts";

export interface CreateLookup<Id> {
  /** The kind of resource in words, for messages. */
  noun: string;
  /** The id from the provider's reply, if a reply arrived. */
  repliedId: Id | undefined;
  /** The ids that `listMatching` returned before the write. `prepare` keeps them in the state. */
  earlierIds: readonly Id[];
  /** Lists the resources that look like the requested one, usually by name. */
  listMatching(): Promise<Id[]>;
  /** If several resources match, the caller is offered a `get` of each by this ref. */
  refOf?(id: Id): string;
  /** How a message names a resource, if not by its ref or id. */
  describe?(id: Id): string;
}

/** Either the new resource's id, or the answer that `check` should give because there is no single one. */
export type Created<Id> = { id: Id; check?: undefined } | { id?: undefined; check: Check<never> };

/**
 * Finds the resource that a create made. After a lost reply the request is never repeated, since that could create and
 * bill a second resource. The new one is the match that did not exist before.
 */
export async function findCreated<Id extends string | number>(
  lookup: CreateLookup<Id>,
): Promise<Created<Id>> {
  const { noun, repliedId, earlierIds, refOf, describe = refOf ?? String } = lookup;
  if (repliedId !== undefined) return { id: repliedId };

  const newIds = (await lookup.listMatching()).filter((each) => !earlierIds.includes(each));
  const [id, other] = newIds;
  if (id === undefined)
    return { check: { status: "untouched", message: `No matching ${noun} was created.` } };
  if (other === undefined) return { id };
  return {
    check: {
      status: "unavailable",
      message: `More than one new ${noun} matches, so it is not known which one this write created, if any: ${newIds.map(describe).join(", ")}. Check each, and keep one.`,
      irreversible: `An undo might delete somebody else's ${noun}.`,
      next: refOf && newIds.map((each) => ({ tool: "get", args: { target: refOf(each), view: "full" } })),
    },
  };
}
