import type { JsonObject } from "../../core/result.ts";
import { isLocal } from "../addresses.ts";
import { dialsOf, isStandardHandler } from "./handlers.ts";
import { digest, fieldsAt, keysOf, listAt, objectsIn, stringAt } from "./json.ts";
import { type HandlerStep, isFinal, isResponder } from "./routes.ts";

/** The matchers that can distinguish between visitors. */
const VISITOR_MATCHER = /^(remote_ip|client_ip|header|vars|query|expression)/;
const SECURITY_HEADER = /^(strict-transport-security|content-security-policy|x-frame-options)$/i;

/** Matches every request. Its name marks a maintenance page as Stackhand's, also in a Caddyfile, which has no @id. */
export const MAINTENANCE_MATCHER = { name: "stackhand_maintenance", pattern: ".*" };

export function isMaintenanceMatcher(set: JsonObject): boolean {
  return stringAt(set, "path_regexp", "name") === MAINTENANCE_MATCHER.name;
}

export function isMaintenance({ conditions }: HandlerStep): boolean {
  return conditions.flat().some(isMaintenanceMatcher);
}

/** A rule that requests must pass, such as a login or an allow-list. */
export interface Protection {
  /** Identifies the rule, wherever it is in the config. */
  key: string;
  /** The rule in words, such as `the login`. */
  name: string;
  /** The rule decides who gets in, unlike a size limit or a security header. */
  controlsAccess: boolean;
}

function visitorMatchers({ conditions }: HandlerStep): string[] {
  const kinds = keysOf(...objectsIn(conditions).map(({ fields }) => fields));
  return kinds.filter((kind) => VISITOR_MATCHER.test(kind));
}

/** Whether a handler answers with an error, or redirects only some visitors. */
export function rejectsRequests(step: HandlerStep): boolean {
  const { handler, abort, status_code } = step.handler;
  if (handler !== "static_response") return handler === "error";
  return abort === true || Number(status_code) >= (visitorMatchers(step).length > 0 ? 300 : 400);
}

export function servesContent(step: HandlerStep): boolean {
  return isResponder(step.handler) && !rejectsRequests(step);
}

/** Deleting a request header counts too, because the backend may trust that header, such as a user name. */
function hasSecurityHeaders(headers: JsonObject): boolean {
  const sent = keysOf(fieldsAt(headers, "response", "set"), fieldsAt(headers, "response", "add"));
  return sent.some((name) => SECURITY_HEADER.test(name)) || listAt(headers, "request", "delete").length > 0;
}

function describeProtection(step: HandlerStep): Omit<Protection, "key"> | undefined {
  const kind = String(step.handler.handler);
  if (kind === "authentication" || (kind === "reverse_proxy" && !isResponder(step.handler)))
    return { name: "the login", controlsAccess: true };
  if (!isStandardHandler(kind)) return { name: `the plugin ${kind}`, controlsAccess: false };
  if (kind === "request_body") return { name: "the limit on request size", controlsAccess: false };
  if (kind === "headers" && hasSecurityHeaders(step.handler))
    return { name: "the security headers", controlsAccess: false };
  if (step.always || isMaintenance(step) || !rejectsRequests(step)) return undefined;
  const matchers = visitorMatchers(step);
  return matchers.length > 0
    ? { name: `the rule that rejects some visitors (${matchers.join(", ")})`, controlsAccess: true }
    : { name: "the rule that blocks some paths", controlsAccess: false };
}

/** Any split by IP address counts as a protection, because a refusal may be a login page with status 200. */
function addressRules(step: HandlerStep): Protection[] {
  if (!visitorMatchers(step).some((kind) => kind.endsWith("_ip"))) return [];
  const name = "the rule that answers by the visitor's IP address";
  return [{ key: digest(step.conditions), name, controlsAccess: false }];
}

/** Finds the protections among the handlers that a host's requests go through. */
export function protectionsIn(steps: HandlerStep[]): Protection[] {
  const found = steps.flatMap((step) => {
    const protection = describeProtection(step);
    return protection ? [{ ...protection, key: digest([step.handler, step.conditions]) }] : [];
  });
  // An allow-list does not need a rule that rejects. It is enough that no handler answers other visitors.
  const serving = steps.filter(servesContent);
  const matchers = [...new Set(serving.flatMap(visitorMatchers))];
  if (matchers.length === 0) return found;
  if (serving.some(isFinal)) return [...found, ...serving.flatMap(addressRules)];
  const name = `the rule that serves only some visitors (${matchers.join(", ")})`;
  return [...found, { key: "allow-list", name, controlsAccess: true }];
}

/** Names the protections that a change removes. Empty if the host serves nothing afterwards. */
export function lostProtections(before: HandlerStep[], after: HandlerStep[]): string[] {
  if (!after.some(servesContent)) return [];
  const kept = new Set(protectionsIn(after).map(({ key }) => key));
  const lost = protectionsIn(before).filter(({ key }) => !kept.has(key));
  return [...new Set(lost.map(({ name }) => name))];
}

/** Names the access checks in front of a backend. Undefined if the handlers do not proxy to that backend. */
export function accessChecksBefore(dial: string, steps: HandlerStep[]): string[] | undefined {
  const at = steps.findLastIndex(
    (step) => servesContent(step) && dialsOf(step.handler).some((other) => isSameBackend(other, dial)),
  );
  const proxy = steps[at];
  if (!proxy) return undefined;
  const ahead = steps.slice(0, at).filter((step) => !servesContent(step));
  return protectionsIn([...ahead, proxy]).flatMap(({ name, controlsAccess }) =>
    controlsAccess ? [name] : [],
  );
}

export function isSameBackend(one: string, other: string): boolean {
  const plain = (dial: string) =>
    dial.toLowerCase().replace(/^.*(?=:\d+$)/, (host) => (isLocal(host) ? "localhost" : host));
  return plain(one) === plain(other);
}

export function describeBypass(dial: string, protections: string[], domain: string): string {
  return `${dial} is now only reachable behind ${[...new Set(protections)].join(" and ")}, which ${domain} would bypass.`;
}
