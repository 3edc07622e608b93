import { type Problem, toProblem } from "../../core/problem.ts";
import type { Unchecked } from "../../core/result.ts";
import type { Resource, ResourceKind } from "../../provider-api/resource.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { ConnectionHandle, ListOptions } from "../runtime/connection-handle.ts";
import { indirectReadContext } from "../runtime/indirect-reads.ts";

/** One kind of resource on one connection. */
export interface Source {
  handle: ConnectionHandle;
  kind: ResourceKind;
}

export interface Found extends Source {
  resource: Resource;
}

export interface Failure extends Source {
  problem: Problem;
}

export interface Listing {
  found: Found[];
  failures: Failure[];
}

export function sourcesOf(handles: ConnectionHandle[]): Source[] {
  return handles.flatMap((handle) => handle.provider.kinds.map((kind) => ({ handle, kind })));
}

export interface ListingOptions extends ListOptions {
  fresh?: boolean;
  /** Wait for a connection that seems hung. By default that is only done if it is the only connection. */
  waits?: boolean;
  /** A list that takes longer counts as failed, even if its connection is responding. */
  limitMs?: number;
}

/** Lists the sources in parallel. A source that fails or times out is reported as a failure, never as an empty list. */
export function listResources(
  scope: CallScope,
  sources: Source[],
  options: ListingOptions = {},
): Promise<Listing> {
  return listEach(sources, listerFor(scope, sources, options));
}

function listerFor(
  scope: CallScope,
  sources: Source[],
  { fresh = false, waits, limitMs, ...listOptions }: ListingOptions,
) {
  const isAlone = limitMs === undefined && sources.every(({ handle }) => handle === sources[0]?.handle);
  return ({ handle, kind }: Source) => {
    const list = scope.list(handle, kind, fresh, listOptions);
    return (waits ?? isAlone) ? list : handle.readTimeouts.wait(kind.kind, list, limitMs);
  };
}

/** Like `listResources`, but also optionss the given tags up, and adds them to the resources' labels. */
export function listTaggedResources(scope: CallScope, sources: Source[], tags: string[]): Promise<Listing> {
  const list = listerFor(scope, sources, {});
  return listEach(sources, async ({ handle, kind }) => {
    let resources = await list({ handle, kind });
    for (const tag of tags) {
      const ids = new Set(await kind.tagged?.(indirectReadContext(scope, handle), tag));
      resources = resources.map((each) =>
        ids.has(each.id) ? { ...each, labels: { ...each.labels, [tag]: "" } } : each,
      );
    }
    return resources;
  });
}

async function listEach(sources: Source[], list: (source: Source) => Promise<Resource[]>): Promise<Listing> {
  const lists = await Promise.all(
    sources.map(async (source): Promise<Listing> => {
      try {
        const resources = await list(source);
        return { found: resources.map((resource) => ({ ...source, resource })), failures: [] };
      } catch (error) {
        return { found: [], failures: [{ ...source, problem: toProblem(error) }] };
      }
    }),
  );
  return { found: lists.flatMap((list) => list.found), failures: lists.flatMap((list) => list.failures) };
}

/** Reports the failures. A connection whose kinds all failed for the same reason is named only once. */
export function uncheckedOf(failures: Failure[], sources: Source[]): Unchecked[] | undefined {
  const unchecked = new Map<string, Unchecked>();
  for (const { handle, kind, problem } of failures) {
    const similar = failures.filter(
      (other) => other.handle === handle && other.problem.reason === problem.reason,
    );
    const whole = sources.every(
      (source) => source.handle !== handle || similar.some((other) => other.kind === source.kind),
    );
    const source = whole ? handle.name : `${handle.name}/${kind.kind}`;
    unchecked.set(source, { source, reason: problem.reason, message: problem.message });
  }
  return unchecked.size > 0 ? [...unchecked.values()] : undefined;
}

export function refOf({ handle, resource }: Found): string {
  return handle.ref(resource.kind, resource.id);
}
