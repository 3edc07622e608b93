import { invalid } from "./errors.ts";
import type { Labels, Server, ServerBinding } from "./rows.ts";

const NAME = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const PREFIX = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

function isKey(key: string): boolean {
  const slash = key.indexOf("/");
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || PREFIX.test(key.slice(0, slash)));
}

function isValue(value: string): boolean {
  return value === "" || NAME.test(value);
}

export function isLabel(key: string, value: string): boolean {
  return isKey(key) && isValue(value) && !key.startsWith("hetzner.cloud/");
}

export function parseSelector(selector: string): (labels: Labels) => boolean {
  // A comma inside parentheses does not end a term.
  const terms = selector.split(/,(?![^(]*\))/).map((term) => parseTerm(term.trim()));
  return (labels) => terms.every((holds) => holds(labels));
}

function parseTerm(term: string): (labels: Labels) => boolean {
  const [, key = term.replace(/^!/, ""), operator, operand] =
    /^([^\s=!]+)\s*(==|=|!=)\s*([^,]*)$/.exec(term) ?? /^(\S+)\s+(in|notin)\s*\((.+)\)$/.exec(term) ?? [];
  const values = operand?.split(",").map((value) => value.trim());
  if (!isKey(key) || values?.some((value) => !isValue(value))) {
    throw invalid("label_selector", "malformed label selector");
  }
  const negated = operator === "!=" || operator === "notin" || term.startsWith("!");
  return (labels) =>
    negated !== (Object.hasOwn(labels, key) && (values?.includes(labels[key] ?? "") ?? true));
}

export function binds(binding: ServerBinding, server: Server): boolean {
  if (binding.type === "server") return binding.server.id === server.id;
  return parseSelector(binding.label_selector.selector)(server.labels);
}
