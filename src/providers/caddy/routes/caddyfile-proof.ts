import { isDeepStrictEqual as same } from "node:util";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { digest, fieldsAt, listAt } from "../../../provider-kit/caddy/json.ts";
import { protectionsIn, servesContent } from "../../../provider-kit/caddy/protections.ts";
import {
  type HandlerStep,
  locationOf,
  mayRespond,
  stepsThrough,
} from "../../../provider-kit/caddy/routes.ts";
import { findSameServer, stepsFinder } from "../caddyfile/proof/behaviour.ts";
import { namesInside } from "../config/guards.ts";
import type { Server } from "../config/servers.ts";
import { type Site, sitesOn } from "../config/sites.ts";
import { mayOverlap, patternsOf } from "./paths.ts";

/**
 * Whether an adapted config gives the sites the handlers that `intended` does, with the same guards in front of each
 * one that serves requests. Caddy sorts a Caddyfile's directives, so the order of the others may differ.
 */
export function hasSameEffect(adapted: unknown, intended: unknown, sites: Site[]): boolean {
  return sites.every((site) => {
    const [found, wanted] = [findSameServer(adapted, site.server), findSameServer(intended, site.server)];
    // A guard that became a site of its own could not be found again.
    const countIn = (server?: Server) =>
      server && sitesOn(server).filter(({ name }) => name === site.name).length;
    const names = [site.name, ...namesInside(site)];
    return (
      countIn(found) === countIn(wanted) &&
      names.every((name) => same(outlineOf(found, name), outlineOf(wanted, name)))
    );
  });
}

function outlineOf(server: Server | undefined, name: string) {
  const steps = stepsThrough(
    listAt(server?.fields, "routes"),
    name,
    fieldsAt(server?.fields, "named_routes"),
  );
  const order = steps.flatMap((step, index) => {
    if (!mayRespond(step.handler)) return [];
    const ahead = steps.slice(0, index).filter((earlier) => decidesFor(earlier, step));
    return digest([keyOf(step), ahead.map(keyOf).sort()]);
  });
  const handlers = stepsFinder(server, "routes")(name).map(({ key }) => key);
  return { handlers: handlers.sort(), order: order.sort() };
}

/** Whether it matters to `step` that `earlier` runs before it. */
function decidesFor(earlier: HandlerStep, step: HandlerStep): boolean {
  if (!mayOverlap(patternsOf(earlier), patternsOf(step))) return false;
  if (!servesContent(step)) return mayRespond(earlier.handler);
  if (servesContent(earlier) || earlier.handler.handler === "rewrite")
    return [earlier, step].every(({ handler }) => locationOf(handler) === undefined);
  return mayRespond(earlier.handler) || protectionsIn([earlier]).length > 0;
}

function keyOf({ handler, conditions }: HandlerStep): string {
  return digest([handler.handler, handler.status_code, dialsOf(handler), conditions]);
}
