import * as z from "zod";
import { baseRow, linksTo, type ResourceType } from "../api/resource-type.ts";
import { update } from "../builders/common-edits.ts";
import { create } from "../builders/create.ts";
import { edit } from "../builders/edit.ts";
import { standardReads } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";

const certificate = baseRow.extend({
  type: z.string().nullish(),
  domain_names: z.array(z.string()).default([]),
  not_valid_after: z.string().nullish(),
  status: z
    .looseObject({
      issuance: z.string().nullish(),
      renewal: z.string().nullish(),
      error: z.looseObject({ message: z.string() }).nullish(),
    })
    .nullish(),
  used_by: z.array(z.looseObject({ id: z.int(), type: z.string() })).default([]),
});
type Certificate = z.output<typeof certificate>;

function certificateStatus({ status, not_valid_after }: Certificate): string {
  if (status?.issuance && status.issuance !== "completed") return status.issuance;
  if (Date.parse(not_valid_after ?? "") < Date.now()) return "expired";
  return status?.renewal === "failed" ? "valid:renewal_failed" : "valid";
}

export const certificates: ResourceType<Certificate> = {
  kind: "certificate",
  noun: "certificate",
  plural: "certificates",
  shape: certificate,
  describesDomains: true,
  describe: (row) => ({
    status: certificateStatus(row),
    domains: row.domain_names,
    links: row.used_by.flatMap(({ id, type }) => linksTo(type, [id], "used_by")),
    details: { type: row.type, expires: row.not_valid_after, error: row.status?.error?.message },
    wiring: { expiresAt: row.not_valid_after ?? undefined },
  }),
};

export const sshKeys: ResourceType = {
  kind: "ssh_key",
  noun: "SSH key",
  plural: "ssh_keys",
  shape: baseRow,
  columns: ["name", "fingerprint"],
  describe: ({ fingerprint }) => ({ details: { fingerprint } }),
};

export const credentialOperations = [
  ...standardReads(certificates, "TLS certificates for load balancers, with expiry", "ssl"),
  create(certificates, {
    route: "create_certificate",
    summary: "Upload a TLS certificate for a load balancer, or have Hetzner issue one",
    keywords: "ssl lets encrypt managed https",
    args: { secret: ["private_key"] },
    propose: ({ name }) => ({ title: `create certificate "${name}"` }),
    whyNotReady: (row) =>
      row.status?.issuance && row.status.issuance !== "completed"
        ? `its issuance is ${row.status.issuance}`
        : undefined,
  }),
  update(certificates, {
    route: "update_certificate",
    summary: "Rename a certificate or replace its labels",
  }),
  remove(certificates, {
    route: "delete_certificate",
    summary: "Delete a load balancer certificate",
    danger: "Deletes the certificate and its private key.",
    assess({ used_by }, context) {
      if (used_by.length === 0) return {};
      const users = used_by.map(({ id, type }) => context.ref(type, String(id))).join(", ");
      const message = `Hetzner cannot delete a certificate that is in use. First give the services of ${users} another certificate with hetzner.update_load_balancer_service.`;
      return { obstacle: { message } };
    },
  }),
  edit(certificates, {
    route: "retry_certificate",
    summary: "Try again to issue or renew a managed certificate",
    command: "issue_certificate",
    view: (row) => ({ status: certificateStatus(row) }),
    propose: () => ({ title: "retry %", wanted: { status: "valid" }, always: true }),
  }),

  ...standardReads(sshKeys, "the SSH keys that new cloud servers can be given"),
  create(sshKeys, {
    route: "create_ssh_key",
    summary: "Store an SSH public key for new cloud servers",
    keywords: "add upload",
    propose: ({ name }) => ({ title: `store SSH key "${name}"` }),
  }),
  update(sshKeys, { route: "update_ssh_key", summary: "Rename an SSH key or replace its labels" }),
  remove(sshKeys, {
    route: "delete_ssh_key",
    summary: "Delete a stored SSH key",
    danger: "New servers can no longer be given this key.",
    assess: () => ({ warnings: ["Servers that have the key keep it."] }),
  }),
];
