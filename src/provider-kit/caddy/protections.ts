import type { JsonObject } from "../../core/result.ts";
import { isLocal } from "../addresses.ts";
import { dialsOf, isStandardHandler } from "./handlers.ts";
import { digest, fieldsAt, keysOf, listAt, objectsIn } from "./json.ts";
import { answers, isFinal, type Step } from "./routes.ts";

/** The matchers that can tell one visitor from another. */
const VISITOR_MATCHER = /^(remote_ip|client_ip|header|vars|query|expression)/;
const SECURITY_HEADER = /^(strict-transport-security|content-security-policy|x-frame-options)$/i;

/** Something that requests have to get past. */
export interface Protection {
  /** The same wherever the same rule stands. */
  key: string;
  /** As a person would say it: `the login`. */
  name: string;
  /** It decides who gets in, and not only what they may send or are sent. */
  admits: boolean;
}

function visitorMatchers({ conditions }: Step): string[] {
  const kinds = keysOf(...objectsIn(conditions).map(({ fields }) => fields));
  return kinds.filter((kind) => VISITOR_MATCHER.test(kind));
}

/** It ends a request with an error or, for some visitors only, sends them elsewhere. */
export function turnsAway(step: Step): boolean {
  const { handler, abort, status_code } = step.handler;
  if (handler !== "static_response") return handler === "error";
  return abort === true || Number(status_code) >= (visitorMatchers(step).length > 0 ? 300 : 400);
}

export function serves(step: Step): boolean {
  return answers(step.handler) && !turnsAway(step);
}

/** A request header that is deleted may be one that the backend trusts, such as the user's name. */
function hardens(headers: JsonObject): boolean {
  const sent = keysOf(fieldsAt(headers, "response", "set"), fieldsAt(headers, "response", "add"));
  return sent.some((name) => SECURITY_HEADER.test(name)) || listAt(headers, "request", "delete").length > 0;
}

function describe(step: Step): Omit<Protection, "key"> | undefined {
  const kind = String(step.handler.handler);
  if (kind === "authentication" || (kind === "reverse_proxy" && !answers(step.handler)))
    return { name: "the login", admits: true };
  if (!isStandardHandler(kind)) return { name: `the plugin ${kind}`, admits: false };
  if (kind === "request_body") return { name: "the limit on request size", admits: false };
  if (kind === "headers" && hardens(step.handler)) return { name: "the security headers", admits: false };
  if (step.always || !turnsAway(step)) return undefined;
  const matchers = visitorMatchers(step);
  return matchers.length > 0
    ? { name: `the rule that turns visitors away (${matchers.join(", ")})`, admits: true }
    : { name: "the rule that blocks some paths", admits: false };
}

/** Which side is the outsiders' cannot be told: a refusal may be a page with status 200, or a portal. */
function splitByAddress(step: Step): Protection[] {
  if (!visitorMatchers(step).some((kind) => kind.endsWith("_ip"))) return [];
  const name = "the rule that gives some addresses another answer";
  return [{ key: digest(step.conditions), name, admits: false }];
}

/** Those among the steps that a name's requests go through. */
export function protectionsIn(steps: Step[]): Protection[] {
  const found = steps.flatMap((step) => {
    const protection = describe(step);
    return protection ? [{ ...protection, key: digest([step.handler, step.conditions]) }] : [];
  });
  // An allow-list needs no rule that refuses: it is enough that nothing answers the others.
  const serving = steps.filter(serves);
  const matchers = [...new Set(serving.flatMap(visitorMatchers))];
  if (matchers.length === 0) return found;
  if (serving.some(isFinal)) return [...found, ...serving.flatMap(splitByAddress)];
  const name = `the rule that serves only some visitors (${matchers.join(", ")})`;
  return [...found, { key: "allow-list", name, admits: true }];
}

/** The names of the protections that would be gone, while something still answers. */
export function lostProtections(before: Step[], after: Step[]): string[] {
  if (!after.some(serves)) return [];
  const kept = new Set(protectionsIn(after).map(({ key }) => key));
  const lost = protectionsIn(before).filter(({ key }) => !kept.has(key));
  return [...new Set(lost.map(({ name }) => name))];
}

/** What decides who reaches a backend through these steps. Nothing if they do not lead to it. */
export function admissionTo(dial: string, steps: Step[]): string[] | undefined {
  const at = steps.findLastIndex(
    (step) => serves(step) && dialsOf(step.handler).some((other) => isSameBackend(other, dial)),
  );
  const proxy = steps[at];
  if (!proxy) return undefined;
  const ahead = steps.slice(0, at).filter((step) => !serves(step));
  return protectionsIn([...ahead, proxy]).flatMap(({ name, admits }) => (admits ? [name] : []));
}

export function isSameBackend(one: string, other: string): boolean {
  const plain = (dial: string) =>
    dial.toLowerCase().replace(/^.*(?=:\d+$)/, (host) => (isLocal(host) ? "localhost" : host));
  return plain(one) === plain(other);
}

export function opensAround(dial: string, protections: string[], domain: string): string {
  return `${dial} is reached only behind ${[...new Set(protections)].join(" and ")} so far, and ${domain} would lead to it without.`;
}
