import type { Unchecked } from "../core/result.ts";
import { surveyEstate } from "../engine/estate.ts";
import type { StepRequest } from "../engine/prepare.ts";
import type { Scope } from "../engine/scope.ts";
import { familyOf } from "../estate/addresses.ts";
import { resolveInZones, zoneOf } from "../estate/dns.ts";
import { holdsAddress } from "../estate/match.ts";

export interface RecordSteps {
  steps: StepRequest[];
  /** What a person has to do, where no step can. */
  warnings: string[];
}

/** The steps that make a domain lead to these addresses. None if it does already, by a wildcard or an alias too. */
export async function recordSteps(scope: Scope, domain: string, addresses: string[]): Promise<RecordSteps> {
  const { estate, unchecked } = await surveyEstate(scope, { fresh: true });
  const zone = zoneOf(estate, domain);
  const point = zone?.role?.point;
  if (!zone || !point || zone.resource.wiring?.keptElsewhere) {
    const silent = estate.gapsIn("zone").length > 0 ? unchecked : [];
    return { steps: [], warnings: [byHand(domain, addresses, silent)] };
  }

  const present = resolveInZones(estate, domain).addresses.map(({ ip }) => ip);
  const link = await scope.link(zone.holder.name);
  const steps = [4, 6].flatMap((family) => {
    const wanted = addresses.filter((address) => familyOf(address) === family);
    const now = present.filter((address) => familyOf(address) === family);
    const same =
      now.length === wanted.length && wanted.every((ip) => now.some((each) => holdsAddress(each, ip)));
    return wanted.length === 0 || same ? [] : { link, ...point(zone.resource, domain, wanted) };
  });
  return { steps, warnings: [] };
}

function byHand(domain: string, addresses: string[], silent: Unchecked[]): string {
  const why = silent.length > 0 ? ` (${silent.map(({ source }) => source).join(", ")} did not answer)` : "";
  return `No connection is known to hold the zone of ${domain}${why}. Point it at ${addresses.join(", ")} yourself.`;
}
