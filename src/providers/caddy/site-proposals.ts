import { Problem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import type { Context } from "../../provider-api/context.ts";
import { withValue } from "../../provider-kit/caddy/json.ts";
import { covers, locationOf, type Step } from "../../provider-kit/caddy/routes.ts";
import { masked } from "../../provider-kit/caddy/secrets.ts";
import type { ExpectedSite } from "../../provider-kit/site-check.ts";
import type { Proposal } from "./config-write.ts";
import { addSite } from "./placement.ts";
import type { Subject } from "./read-back.ts";
import { type Server, serversOf } from "./servers.ts";
import { enumerate } from "./side-effects.ts";
import { handleFor, rewriteSite, rewriteStep } from "./site-edits.ts";
import { destinationOf, mainStep, type Site, siteServing, sitesOn, typeOf } from "./sites.ts";

/** What a name should do, in the terms that proxies and redirects share. */
export interface Service {
  type: "proxy" | "redirect";
  /** As a person would say it: `proxy to app:3000`. */
  label: string;
  visit: ExpectedSite;
  dangers: string[];
  /** Its handler, keeping what it can of the present one of the same type. */
  handler(present: JsonObject): JsonObject;
  /** Why handing the present handler over to it is destructive. */
  handoverDangers?(present: JsonObject): string[];
}

export function subjectOf({ id, name, server }: Site): Subject {
  return { id, name, server: server.name };
}

/** Gives a name a service, whatever it does now. */
export function proposeService(
  context: Context,
  config: unknown,
  server: Server,
  name: string,
  service: Service,
): Proposal {
  const serving = siteServing(server, name);
  if (serving?.name === name) return proposeTakeover(context, config, serving, service);

  const after = addSite(config, server, name, service.handler({}));
  const id = `${server.name}/${name}`;
  const others = sitesOn(server).filter((site) => covers(site.name, name));
  const now = serversOf(after).flatMap((one) => (one.name === server.name ? sitesOn(one) : []));
  const added = now.find((site) => site.id === id);
  if (!added || added.shadowed) {
    throw new Problem(
      "conflict",
      `${name} cannot go before ${serving?.id ?? "the catch-all"} without hiding a narrower site in that route. Place it with caddy.insert_config.`,
    );
  }

  const ahead = now.filter(
    (site) => !site.shadowed && site.position < added.position && covers(site.name, name),
  );
  const namesakes = others.filter((site) => site.name === name && !site.shadowed).map((site) => site.id);
  return {
    title: `add site ${id}: ${service.label}`,
    after,
    diff: [{ field: id, after: service.label }],
    basis: others.filter((site) => site.name === name).map((site) => site.route),
    dangers: [
      ...service.dangers,
      ...(namesakes.length > 0
        ? [`${name} is already in use for some requests, by ${enumerate(namesakes)}.`]
        : []),
    ],
    warnings: [
      ...(serving ? [`Until now ${serving.id} answered for ${name}.`] : []),
      ...(ahead.length > 0
        ? [`Some of its requests still go to ${enumerate(ahead.map((site) => site.id))}.`]
        : []),
    ],
    subject: { id, name, server: server.name },
    visit: service.visit,
  };
}

function takeover(site: Site, destination: string): string {
  return `${site.name} is already in use (${destination}), and would be taken over.`;
}

/** The other names on a site's route that the same handler answers. */
function sharing(site: Site, step: Step | undefined): Site[] {
  return sitesOn(site.server).filter(
    (other) =>
      other.route === site.route &&
      other.name !== site.name &&
      !other.shadowed &&
      other.steps.some(({ handler }) => handler === step?.handler),
  );
}

function proposeTakeover(context: Context, config: unknown, site: Site, service: Service): Proposal {
  const main = mainStep(site);
  if (main?.always && typeOf(site) === service.type) return proposeUpdate(config, site, main, service);
  const handle = handleFor(service.handler({}));
  return {
    title: `replace site ${site.id}: ${service.label}`,
    after: rewriteSite(config, site, (route) => withValue(route, ["handle"], handle)),
    diff: [{ field: site.id, before: masked(context, site.route.handle), after: service.label }],
    basis: site.route,
    dangers: [
      takeover(site, destinationOf(site)),
      "All its present handlers are dropped.",
      ...service.dangers,
    ],
    subject: subjectOf(site),
    leftBehind: sharing(site, main).map(subjectOf),
    visit: service.visit,
  };
}

/** Changes one handler of a site and leaves the rest. Every call that moves a site's visitors ends here. */
export function proposeUpdate(
  config: unknown,
  site: Site,
  step: Step,
  service: Service,
  allNames = false,
): Proposal {
  const handler = service.handler(step.handler);
  const describe = (one: JsonObject) => destinationOf({ steps: [{ ...step, handler: one }] });
  const moves = service.type === "proxy" || locationOf(handler) !== locationOf(step.handler);
  const others = sharing(site, step);
  const changed = allNames ? [site, ...others] : [site];
  // The probe asks for `/`, which says nothing about a handler for some other path.
  const reached = step.always && !site.shadowed && site.conditions.length === 0;
  return {
    title: `change site ${enumerate(changed.map(({ id }) => id))}: ${service.label}`,
    after: rewriteStep(config, site, step, handler, allNames),
    diff: changed.map(({ id }) => ({ field: id, before: describe(step.handler), after: describe(handler) })),
    basis: site.route,
    dangers: [
      ...(moves ? changed.map((each) => takeover(each, describe(step.handler))) : []),
      ...service.dangers,
      ...(service.handoverDangers?.(step.handler) ?? []),
    ],
    warnings: reached
      ? []
      : [
          `Not probed: ${site.shadowed ? "an earlier route takes all its requests" : "it gets only some requests"}.`,
        ],
    subject: subjectOf(site),
    leftBehind: allNames ? [] : others.map(subjectOf),
    visit: reached ? service.visit : undefined,
  };
}

export function proposeRemoval(context: Context, config: unknown, site: Site): Proposal {
  const after = rewriteSite(config, site, () => undefined);
  const server = serversOf(after).find(({ name }) => name === site.server.name);
  const heir = server && siteServing(server, site.name);
  return {
    title: `remove site ${site.id}`,
    after,
    diff: [{ field: site.id, before: masked(context, site.route.handle ?? []) }],
    basis: site.route,
    interrupts: !site.shadowed,
    warnings: heir
      ? [`Requests for ${site.name} are then answered by ${heir.id} (${destinationOf(heir)}).`]
      : [],
    subject: subjectOf(site),
  };
}
