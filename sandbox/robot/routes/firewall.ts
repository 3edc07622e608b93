import { type Call, type Handlers, serverOf } from "../http/handler.ts";
import { conflict, EMPTY, found, invalid, listOr404, unavailable, wrapped } from "../http/replies.ts";
import {
  addFirewallTemplate,
  clearedFirewall,
  type Filter,
  type Firewall,
  type FirewallTemplate,
} from "../model/firewall.ts";
import { afterProcessing } from "../model/world.ts";
import { readFilter, rulesView } from "./firewall-rules.ts";

function firewallOf(call: Call): Firewall {
  const { firewall } = serverOf(call);
  if (!firewall) throw unavailable("FIREWALL");
  return firewall;
}

function view(call: Call) {
  const { server_ip, server_number } = serverOf(call);
  const firewall = firewallOf(call);
  const { status, filter_ipv6, whitelist_hos, rules } = firewall;
  const isClear = rules.input.length + rules.output.length === 0;
  return wrapped("firewall", {
    server_ip,
    server_number,
    status,
    filter_ipv6,
    whitelist_hos,
    port: "main",
    // Without any rules, the member is empty in the reply to a write, and absent later.
    ...(isClear ? status === "in process" && { rules: {} } : { rules: rulesView(firewall) }),
  });
}

/** The new rules show at once; only the status lags. */
function apply(call: Call, firewall: Firewall, wanted: Firewall) {
  if (firewall.status === "in process")
    throw conflict("The last change is not done yet", "FIREWALL_IN_PROCESS");
  Object.assign(firewall, wanted, { status: "in process" });
  afterProcessing(call.world, () => {
    firewall.status = wanted.status;
  });
  return view(call);
}

function wantedFilter({ form, state }: Call): Filter {
  const own = readFilter(form);
  const id = form.integer("template_id");
  if (id === undefined) return own;
  if (form.pairs.has("whitelist_hos") || own.rules.input.length + own.rules.output.length > 0) {
    throw invalid("template_id");
  }
  const template = state.firewallTemplates.find((row) => row.id === id);
  const { filter_ipv6, whitelist_hos, rules } = found(template, "template", "FIREWALL_TEMPLATE_NOT_FOUND");
  return {
    filter_ipv6: form.flag("filter_ipv6") ?? filter_ipv6,
    whitelist_hos,
    rules: structuredClone(rules),
  };
}

function templateOf({ state, params }: Call): FirewallTemplate {
  return found(
    state.firewallTemplates.find((row) => String(row.id) === params.id),
    "template",
  );
}

function templateSummary({ id, name, filter_ipv6, whitelist_hos, is_default }: FirewallTemplate) {
  return { id, name, filter_ipv6, whitelist_hos, is_default };
}

function templateDetail(template: FirewallTemplate, status = 200) {
  return wrapped("firewall_template", { ...templateSummary(template), rules: rulesView(template) }, status);
}

function readTemplate({ form }: Call) {
  return { name: form.text("name"), is_default: form.flag("is_default") ?? false, ...readFilter(form) };
}

export const firewall = {
  "GET /firewall/{n}": view,
  "POST /firewall/{n}": (call) =>
    apply(call, firewallOf(call), {
      status: call.form.choice("status", ["active", "disabled"]),
      ...wantedFilter(call),
    }),
  "DELETE /firewall/{n}": (call) => apply(call, firewallOf(call), clearedFirewall()),
  "GET /firewall/template": ({ state }) =>
    listOr404("firewall_template", state.firewallTemplates.map(templateSummary)),
  "POST /firewall/template": (call) =>
    templateDetail(addFirewallTemplate(call.world, readTemplate(call)), 201),
  "GET /firewall/template/{id}": (call) => templateDetail(templateOf(call)),
  "POST /firewall/template/{id}": (call) =>
    templateDetail(Object.assign(templateOf(call), readTemplate(call))),
  "DELETE /firewall/template/{id}": (call) => {
    const { firewallTemplates } = call.state;
    firewallTemplates.splice(firewallTemplates.indexOf(templateOf(call)), 1);
    return EMPTY;
  },
} satisfies Handlers;
