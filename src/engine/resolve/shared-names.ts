import { groupBy } from "../../core/collections.ts";
import { matchesLabels } from "../../provider-api/container-labels.ts";
import type { Resource, ResourceKind } from "../../provider-api/resource.ts";

interface Candidate {
  kind: ResourceKind;
  resource: Resource;
}

/**
 * Narrows the resources that match a text to those that are not merely part of another match. An application shares
 * its name with its containers and their compose project, and its domain with its containers.
 * `all` has the resources that were searched.
 */
export function withoutParts<Match extends Candidate>(
  matches: Match[],
  all: Match[],
  { text, forWrite }: { text: string; forWrite: boolean },
): Match[] {
  if (matches.length < 2) return matches;
  const containers = all.filter(isContainer);
  const membersOf = (group: Match) =>
    containers.filter(({ resource }) =>
      resource.links.some(({ kind, id }) => kind === group.resource.kind && id === group.resource.id),
    );
  const selectors = matches.flatMap(({ resource }) => resource.wiring?.containerLabels ?? []);
  // Previews and one-off containers are in the application's compose project too.
  const isOwned = ({ resource }: Match) =>
    selectors.some(({ required }) => matchesLabels(resource.labels ?? {}, { required, ifPresent: {} }));

  const isPart = (match: Match) => {
    if (match.kind.borrowsNames) return true;
    if (isContainer(match)) return match.resource.name !== text || isOwned(match);
    const members = membersOf(match);
    if (members.some(isOwned)) return true;
    // A write to one container of several is another change than a write to them all.
    return members.some((member) => matches.includes(member)) && (members.length === 1 || !forWrite);
  };
  const whole = matches.filter((match) => !isPart(match));
  if (whole.length > 0) return whole;
  const running = matches.filter(({ resource }) => resource.wiring?.container?.isReplaced === false);
  return running.length > 0 ? running : matches;
}

function isContainer({ resource }: Candidate): boolean {
  return resource.wiring?.container !== undefined;
}

/** Leaves out the containers that a listed resource of a platform stands for, and their compose projects. */
export function withoutOwnedContainers<Match extends Candidate & { handle: unknown }>(all: Match[]): Match[] {
  const keysOf = (labels: Record<string, string> = {}) =>
    Object.entries(labels).map((entry) => entry.join("="));
  const selectors = groupBy(
    all.flatMap(({ resource }) => resource.wiring?.containerLabels ?? []),
    ({ required }) => keysOf(required).slice(0, 1),
  );
  const isOwned = ({ resource: { labels = {} } }: Match) =>
    keysOf(labels).some((key) =>
      selectors.get(key)?.some(({ required }) => matchesLabels(labels, { required, ifPresent: {} })),
    );
  const members = groupBy(all.filter(isContainer), ({ resource }) =>
    resource.links.map(({ kind, id }) => `${kind}/${id}`),
  );
  return all.filter((match) => {
    if (isContainer(match)) return !isOwned(match);
    const { kind, id } = match.resource;
    return !members.get(`${kind}/${id}`)?.some((member) => member.handle === match.handle && isOwned(member));
  });
}
