import type { Intent, StepRequest } from "../../engine/steps/types.ts";
import type { SequenceCall } from "../../provider-api/sequence.ts";
import { awaitingLast } from "../move/types.ts";
import { BOTH_STAY, type DomainMove, findDomainMoves } from "./domains.ts";
import { findRouteMoves } from "./routes.ts";
import { type AppMove, allOf } from "./types.ts";
import { volumeSteps } from "./volumes.ts";

const VISITORS_STAY = "So no visitor was led there.";

/**
 * The copy answers, visitors are led to it, the TTL passes, and only then the original stops. A volume cannot be copied
 * while it is written, so an application that has one stops before its copy starts.
 */
export async function arrangeMove(move: AppMove): Promise<Intent> {
  const { handle, app, from, to, relocation } = move;
  const routes = await findRouteMoves(move);
  const domains = await findDomainMoves(move, routes);
  const { mounts, copies } = await volumeSteps(move);
  const stopsFirst = copies.length > 0;
  const ttl = Math.max(0, ...domains.map((each) => each.ttl));
  const onPlatform = (...calls: SequenceCall[]): StepRequest[] => calls.map((call) => ({ ...call, handle }));

  const atNew = [
    ...domains.flatMap(({ before }) => before ?? []),
    ...routes.flatMap(({ checks }) => checks?.atNew ?? []),
  ];
  const atOld = [
    ...domains.flatMap((each) => each.atOld ?? []),
    ...routes.flatMap(({ checks }) => checks?.atOld ?? []),
  ];
  const otherwise = stopsFirst
    ? `${VISITORS_STAY} The original is stopped, and an undo starts it.`
    : VISITORS_STAY;
  const start = { ...relocation.start, handle, awaits: allOf(atNew, otherwise) };
  const sideline = onPlatform(...relocation.sideline);
  const stop = onPlatform(...relocation.stop).map((step) => ({
    ...step,
    undoAwaits: allOf(atOld, BOTH_STAY),
  }));
  const dangers = [
    ...describeDowntime(move, stopsFirst, ttl),
    ...relocation.dangers,
    ...domains.flatMap((each) => each.dangers),
  ];
  const steps = [
    ...onPlatform(...relocation.copy),
    ...mounts,
    // A push must not start the original again once its volumes are copied.
    ...(stopsFirst ? [...sideline, ...stop, ...copies, start] : [start, ...sideline]),
    ...onPlatform(...relocation.handOver),
    ...routes.map(({ step }) => step),
    ...dnsSteps(move, domains, stopsFirst ? undefined : ttl),
    ...(stopsFirst ? [] : stop),
  ];
  return {
    title: `move ${app.resource.name} from ${from.resource.name} to ${to.resource.name}`,
    steps: steps.map((step, index) => (index === 0 ? { ...step, dangers } : step)),
    warnings: [...relocation.warnings, ...domains.flatMap((each) => each.warnings)],
  };
}

/** The records, then the certificates, then the wait. An undo waits too, after the first record has been pointed back. */
function dnsSteps(
  { handle, relocation }: AppMove,
  domains: DomainMove[],
  ttl: number | undefined,
): StepRequest[] {
  const back = allOf(
    domains.map(({ pointedBack }) => pointedBack),
    BOTH_STAY,
  );
  const records = domains
    .flatMap(({ steps }) => steps)
    .map((step, index) => (index === 0 ? { ...step, undoAwaits: back && { ...back, ttl } } : step));
  if (records.length === 0) return [];
  const retry = domains.some(({ lacksCertificate }) => lacksCertificate);
  const steps: StepRequest[] = [...records, ...(retry ? [{ ...relocation.retryCertificate, handle }] : [])];
  const moved = allOf([steps.at(-1)?.awaits ?? [], domains.map(({ after }) => after)].flat(), BOTH_STAY);
  return awaitingLast(steps, moved && { ...moved, ttl });
}

function describeDowntime({ scope, handle, app, to }: AppMove, stopsFirst: boolean, ttl: number): string[] {
  const { name, addresses, domains } = app.resource;
  const afterDns = ttl > 0 ? ` until ${ttl} s after DNS has moved` : " for a moment";
  const isUnchecked = domains.length > 0 && !scope.context(handle).probe;
  return [
    stopsFirst
      ? `"${name}" is down while its volumes are copied and it is built on ${to.resource.name}${ttl > 0 ? `, and for some visitors${afterDns}` : ""}. A volume that is being written cannot be copied whole.`
      : `"${name}" runs on both servers${afterDns}. Then the old one stops.`,
    ...addresses.map(
      (endpoint) =>
        `A client that connects to ${endpoint} itself must use the address of ${to.resource.name}.`,
    ),
    ...(isUnchecked
      ? [
          "Probes are turned off, so the site is not requested on the new server before visitors are led there.",
        ]
      : []),
  ];
}
