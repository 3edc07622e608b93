import type { Input } from "../http/input.ts";
import { parseSelector } from "../model/labels.ts";
import type { BalancerTarget, ServerBinding } from "../model/rows.ts";

/** Firewalls and load balancers both name servers by id or by selector. */
export function readBinding(input: Input): ServerBinding {
  const type = input.oneOf("type", ["server", "label_selector"]);
  if (type === "server") return { type, server: { id: input.object("server").integer("id") } };
  const selector = input.object("label_selector").string("selector");
  parseSelector(selector);
  return { type, label_selector: { selector } };
}

function identity(binding: BalancerTarget): string | number {
  if (binding.type === "ip") return binding.ip.ip;
  return binding.type === "server" ? binding.server.id : binding.label_selector.selector;
}

export function isSameBinding(a: BalancerTarget, b: BalancerTarget): boolean {
  return a.type === b.type && identity(a) === identity(b);
}
