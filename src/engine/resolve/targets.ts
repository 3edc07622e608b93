import { nearest } from "../../core/nearest.ts";
import { hasReason, Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import { toTable, type Unchecked } from "../../core/result.ts";
import type { ResourceDetail, ResourceKind } from "../../provider-api/resource.ts";
import { domainsIn, named } from "../../topology/match.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { ConnectionHandle } from "../runtime/connection-handle.ts";
import { StillWaiting } from "../runtime/read-timeouts.ts";
import {
  type Found,
  type Listing,
  listResources,
  refOf,
  type Source,
  sourcesOf,
  uncheckedOf,
} from "./list-resources.ts";
import { mergeSameMachine } from "./same-machine.ts";
import { withoutParts } from "./shared-names.ts";

const MAX_CANDIDATES = 20;

export interface Target extends Source {
  id: string;
  ref: string;
  /** Set if the resource was read in order to find it. */
  detail?: ResourceDetail;
  /** Sources that did not answer, and could have another resource with the same name. */
  unchecked?: Unchecked[];
}

type Lister = typeof listResources;

export interface Search {
  /** A write resolves on fresh data, and only if every source answered. */
  forWrite: boolean;
  /** The action that the target must support. A name is searched among the kinds that support it first. */
  job?: { name: string; suits(kind: ResourceKind): boolean };
}

/** Resolves several targets, listing each source only once. */
export async function resolveTargets(scope: CallScope, texts: string[], search: Search): Promise<Target[]> {
  const domains = texts.flatMap(domainsIn);
  const seen = new Map<boolean | undefined, Promise<Listing>>();
  const listOnce: Lister = (_, sources, how = {}) => {
    const listing = seen.get(how.waits) ?? listResources(scope, sources, { ...how, domains });
    seen.set(how.waits, listing);
    return listing;
  };
  const targets: Target[] = [];
  for (const text of texts) targets.push(await resolveTarget(scope, text, search, listOnce));
  return targets;
}

/** Finds the one resource that a ref, name, id or domain stands for. */
export async function resolveTarget(
  scope: CallScope,
  text: string,
  search: Search,
  list: Lister = listResources,
): Promise<Target> {
  const ref = parseRef(text);
  if (ref && scope.connections.some(({ name }) => name === ref.connection)) {
    const handle = await scope.connect(ref.connection);
    const source = { handle, kind: handle.kind(ref.kind) };
    if (search.job && !search.job.suits(source.kind)) throw unsuited(text, source, search.job.name);
    return resolveWithin(scope, source, ref.id, search.forWrite);
  }

  const sources = sourcesOf(await scope.connectAll()).filter(({ kind }) => !kind.secondary);
  const { job } = search;
  if (!job) return resolveName(scope, text, sources, search.forWrite, list);
  const suited = sources.filter(({ kind }) => job.suits(kind));
  try {
    return await resolveName(scope, text, suited, search.forWrite, list);
  } catch (error) {
    if (!hasReason(error, "not_found")) throw error;
    const others = sources.filter((source) => !suited.includes(source));
    const { found } = await listResources(scope, others, { domains: domainsIn(text), waits: false });
    const other = found.find(({ resource }) => named(text)(resource));
    throw other ? unsuited(refOf(other), other, job.name) : error;
  }
}

/** Finds a resource of a known kind by its id, or else by its name or domain. */
export async function resolveWithin(
  scope: CallScope,
  source: Source,
  text: string,
  forWrite: boolean,
): Promise<Target> {
  if (!scope.rules(source.handle).permits(source.kind.operations.read)) {
    return resolveUnread(scope, source, text, forWrite);
  }
  let readProblem: Problem;
  try {
    const detail = await source.kind.read(scope.context(source.handle), text);
    return { ...targetAt(source, detail.resource.id), detail };
  } catch (error) {
    // A token may be able to deploy and not to read. Then the id is sent unchecked.
    if (hasReason(error, "permission_denied")) return targetAt(source, text);
    if (!hasReason(error, "not_found", "invalid_arguments") || source.kind.secondary) throw error;
    readProblem = error;
  }
  try {
    return await resolveName(scope, text, [source], forWrite);
  } catch (error) {
    throw hasReason(error, "not_found") && readProblem.reason === "invalid_arguments" ? readProblem : error;
  }
}

/** For a caller who may not read the resource: a name is looked up if the caller may list, and an id is taken as it is. */
async function resolveUnread(
  scope: CallScope,
  source: Source,
  text: string,
  forWrite: boolean,
): Promise<Target> {
  if (source.kind.secondary || !mayList(scope, source)) return targetAt(source, text);
  return resolveName(scope, text, [source], forWrite);
}

function mayList(scope: CallScope, { handle, kind }: Source): boolean {
  return scope.rules(handle).permits(kind.operations.list);
}

/** Finds a resource of any kind on one connection. */
export function resolveOn(
  scope: CallScope,
  handle: ConnectionHandle,
  text: string,
  forWrite: boolean,
): Promise<Target> {
  const ref = parseRef(text);
  if (ref?.connection === handle.name)
    return resolveWithin(scope, { handle, kind: handle.kind(ref.kind) }, ref.id, forWrite);
  return resolveName(
    scope,
    text,
    sourcesOf([handle]).filter(({ kind }) => !kind.secondary),
    forWrite,
  );
}

export async function readTarget(
  scope: CallScope,
  { detail, kind, handle, id }: Target,
): Promise<ResourceDetail> {
  scope.rules(handle).require(kind.operations.read);
  return detail ?? (await kind.read(scope.context(handle), id));
}

async function resolveName(
  scope: CallScope,
  text: string,
  all: Source[],
  forWrite: boolean,
  list: Lister = listResources,
): Promise<Target> {
  // Skip the kinds that the caller may not list, so that errors do not reveal their names.
  const sources = all.filter((source) => mayList(scope, source));
  if (sources.length === 0 && all[0]) throw unlistable(text, all[0]);
  const isMatch = named(text);
  const upcoming = scope.upcoming.filter(({ handle, kind }) =>
    sources.some((source) => source.handle === handle && source.kind === kind),
  );
  const search = async (fresh: boolean, waits?: boolean) => {
    const seen = await list(scope, sources, {
      fresh,
      waits,
      domains: domainsIn(text),
      allowsExpired: !fresh,
    });
    const fitting = withoutParts(
      [...seen.found, ...upcoming].filter(({ resource }) => isMatch(resource)),
      seen.found,
      { text, forWrite },
    );
    const serving = fitting.filter(({ kind }) => !kind.describesDomains);
    // For a bare domain, prefer the zone, which has it as its name, to the records, which only have it as a domain.
    const byName = fitting.filter(({ resource }) => resource.name === text);
    return { ...seen, matches: [serving, byName].find((some) => some.length > 0) ?? fitting };
  };
  let seen = await search(forWrite);
  // Nothing else has the name, so a connection that may only be slow is worth waiting for.
  if (seen.matches.length === 0 && seen.failures.some(({ problem }) => problem instanceof StillWaiting)) {
    seen = await search(false, true);
  }
  // The resource may be newer than the cache.
  if (!forWrite && seen.matches.length === 0 && seen.failures.length === 0) seen = await search(true);

  const { failures, found } = seen;
  const matches = forWrite ? seen.matches : await mergeSameMachine(scope, seen.matches, sources);
  const [match] = matches;
  const [failure] = failures;
  if (matches.length > 1) {
    throw new Problem(
      "ambiguous",
      `"${text}" matches ${matches.length} resources. Pass the ref of the one you mean.`,
      {
        data: candidates(matches),
      },
    );
  }
  if (failure && forWrite) {
    throw new Problem(
      failure.problem.reason,
      `Nothing was written, because "${failure.handle.name}" could not be searched for "${text}". ` +
        `${failure.problem.message} A ref (${match ? refOf(match) : "<connection>/<kind>/<id>"}) needs no search.`,
    );
  }
  if (match) return { ...targetAt(match, match.resource.id), unchecked: uncheckedOf(failures, sources) };
  throw failure?.problem ?? notFound(text, found);
}

function targetAt({ handle, kind }: Source, id: string): Target {
  return { handle, kind, id, ref: handle.ref(kind.kind, id) };
}

function unlistable(text: string, { kind }: Source): Problem {
  return new Problem(
    "capability",
    `Looking up "${text}" needs a list operation, such as ${kind.operations.list}, and this caller is not allowed any. ` +
      "Pass a ref (<connection>/<kind>/<id>), or a person can allow that operation.",
  );
}

function notFound(text: string, found: Found[]): Problem {
  const namesOf = ({ resource }: Found) => [resource.name, ...resource.domains];
  const names = nearest(text, found.flatMap(namesOf));
  const near = names.flatMap((name) => found.filter((each) => namesOf(each).includes(name)));
  const advice = near.length > 0 ? `Nearest: ${names.join(", ")}.` : "Use find to list the resources.";
  return new Problem("not_found", `Nothing has the name, id or domain "${text}". ${advice}`, {
    data: near.length > 0 ? candidates([...new Set(near)]) : undefined,
    next: near.length > 0 ? undefined : [{ tool: "find", args: {} }],
  });
}

function candidates(matches: Found[]) {
  return toTable(
    matches.slice(0, MAX_CANDIDATES).map((match) => {
      const { name, status, domains } = match.resource;
      return { ref: refOf(match), name, status, domains };
    }),
  );
}

function unsuited(ref: string, { handle, kind }: Source, job: string): Problem {
  return new Problem("unsupported", `${ref} is of the kind "${kind.kind}", which does not support ${job}.`, {
    next: [{ tool: "search_operations", args: { query: kind.kind, provider: handle.connection.provider } }],
  });
}

/** Picks the connection for a call that has no target. If there are several, asks the caller to pass `argument`. */
export function onlyConnection(
  candidates: ConnectionHandle[],
  job: string,
  argument: string,
): ConnectionHandle {
  const [handle, other] = candidates;
  if (!handle) throw new Problem("unsupported", `No such connection can ${job}.`);
  if (!other) return handle;
  const names = candidates.map(({ name }) => name).join(", ");
  throw new Problem("ambiguous", `Several connections can ${job}. Pass "${argument}": one of ${names}.`);
}
