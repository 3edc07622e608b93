import { callTo, controlCall, writeCall } from "../../provider-api/call.ts";
import type { Resource } from "../../provider-api/resource.ts";
import type { Fault, Role } from "../../provider-api/role.ts";
import { looseCallTo } from "../../provider-kit/loose-call.ts";
import { restrictPort } from "./resources/port-restriction.ts";

/** Server statuses that end without any action. */
const TRANSIENT_STATUSES = ["initializing", "starting", "migrating", "rebuilding"];

const DELEGATION_FAULTS: Record<string, string> = {
  invalid: "its registrar names other name servers, so its records have no effect",
  lame: "the name servers that its registrar names do not answer for it",
  unregistered: "the domain is not registered",
  "partially-valid":
    "its registrar names other name servers beside Hetzner's, so some visitors get other answers",
};

function zoneFaults({ name, status, details }: Resource, ref: string): Fault[] {
  const why = DELEGATION_FAULTS[String(details.delegation)];
  const faults: Fault[] = [];
  if (why) {
    faults.push({
      evidence: `${name} is not properly delegated to Hetzner: ${why}.`,
      fix: `At the registrar, set the name servers to ${[details.nameservers].flat().join(", ")}`,
      warning: details.delegation === "partially-valid",
    });
  }
  if (status === "error") {
    faults.push({
      evidence: `Hetzner could not publish ${name}.`,
      fix: { tool: "get", args: { target: ref, view: "history" } },
    });
  }
  return faults;
}

function serverFaults({ name, status = "", details }: Resource, ref: string): Fault[] {
  if (status === "off" || status === "stopping") {
    return [{ evidence: `The server ${name} is ${status}.`, fix: controlCall(ref, "start") }];
  }
  if (status !== "running") {
    const fix = TRANSIENT_STATUSES.includes(status)
      ? "Wait: this status is temporary."
      : { tool: "get", args: { target: ref, view: "history" } };
    return [{ evidence: `The server ${name} is ${status}.`, fix }];
  }
  if (!details.ip_blocked) return [];
  return [
    {
      evidence: `Hetzner has blocked the address of ${name}.`,
      fix: "Answer Hetzner's notice to have it unblocked.",
    },
  ];
}

function certificateFaults({ id, name, status, details }: Resource): Fault[] {
  if (status === "valid") return [];
  const retry = writeCall(callTo("hetzner.retry_certificate", { id }));
  const fix = details.type === "managed" ? retry : "Upload a new one with hetzner.create_certificate.";
  const evidence = `The certificate ${name} is ${status?.replace("valid:renewal_failed", "failing to renew")}. ${details.error ?? ""}`;
  return [{ evidence: evidence.trim(), fix, warning: status?.startsWith("valid"), follows: ["zone"] }];
}

export const roles: Record<string, Role> = {
  zone: {
    part: "zone",
    faults: zoneFaults,
    point: (_, name, values) => callTo("hetzner.point_dns_name", { name, values }),
  },
  rrset: {
    part: "record",
    withdraw({ id }, records) {
      const [id_or_name = "", rr_name = "", rr_type = ""] = id.split("/");
      return looseCallTo("hetzner.remove_zone_rrset_records", { id_or_name, rr_name, rr_type, records });
    },
  },
  floating_ip: { part: "address" },
  primary_ip: { part: "address" },
  load_balancer: { part: "load_balancer" },
  firewall: {
    part: "firewall",
    open: ({ id }, port) => callTo("hetzner.add_firewall_rule", { id, port: String(port) }),
  },
  server: { part: "server", faults: serverFaults, restrict: restrictPort },
  certificate: { part: "certificate", faults: certificateFaults },
};
