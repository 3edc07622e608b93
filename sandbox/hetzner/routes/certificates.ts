import { X509Certificate } from "node:crypto";
import {
  actionRoute,
  deleteRoute,
  type Kind,
  type Plan,
  readRoutes,
  uniqueName,
  updateRoute,
} from "../http/collection.ts";
import { historyRoutes } from "../http/history.ts";
import { type Call, enqueue, post, type Route } from "../http/route.ts";
import { addCertificate, issuedCertificate } from "../model/builders.ts";
import { ApiError, invalid } from "../model/errors.ts";
import type { Certificate } from "../model/rows.ts";
import { timestamp } from "../model/table.ts";

const PENDING = { issuance: "pending", renewal: "unavailable", error: null } as const;
const UNISSUED = { certificate: null, fingerprint: null, not_valid_before: null, not_valid_after: null };

const certificates: Kind<Certificate> = {
  path: "/certificates",
  key: "certificate",
  filters: ["type"],
  rows: ({ project }) => project.certificates,
  render: (call, certificate) => ({ ...certificate, used_by: usersOf(call, certificate) }),
};

function usersOf({ project }: Call, certificate: Certificate) {
  return project.load_balancers
    .filter(({ services }) => services.some(({ http }) => http?.certificates.includes(certificate.id)))
    .map(({ id }) => ({ id, type: "load_balancer" }));
}

/** The request is accepted either way: it is the Action that finds a domain without a zone. */
function issue({ world, project }: Call, certificate: Certificate): Plan {
  return {
    done() {
      for (const domain of certificate.domain_names) {
        const zone = project.zones.find(({ name }) => `.${domain}`.endsWith(`.${name}`));
        if (!zone) throw new ApiError("dns_zone_not_found", `no zone for ${domain}`);
        if (zone.mode === "secondary")
          throw new ApiError("dns_zone_is_secondary_zone", "the zone is secondary");
      }
      Object.assign(certificate, issuedCertificate(world));
    },
    failed(error) {
      certificate.status = { issuance: "failed", renewal: "unavailable", error };
    },
  };
}

/** PEM armour is enough, so that a test needs no real key pair. A real certificate is also read. */
function readUpload({ body }: Call): Partial<Certificate> {
  const certificate = body.matching("certificate", /-----BEGIN CERTIFICATE-----/, "must be PEM");
  body.matching("private_key", /-----BEGIN [A-Z ]*KEY-----/, "must be PEM");
  try {
    const parsed = new X509Certificate(certificate);
    return {
      certificate,
      fingerprint: parsed.fingerprint256,
      domain_names: parsed.subjectAltName?.match(/(?<=DNS:)[^,]+/g) ?? [],
      not_valid_before: timestamp(Date.parse(parsed.validFrom)),
      not_valid_after: timestamp(Date.parse(parsed.validTo)),
    };
  } catch {
    return { certificate };
  }
}

function create(call: Call): object {
  const { body, project } = call;
  const type = body.oneOf("type", ["uploaded", "managed"], "uploaded");
  const common = { name: uniqueName(call, project.certificates), labels: body.labels(), type };
  if (type === "uploaded") {
    const uploaded = addCertificate(call, { ...common, ...readUpload(call) });
    return { certificate: certificates.render(call, uploaded), action: null };
  }
  const domain_names = body.strings("domain_names");
  if (domain_names.length === 0) throw invalid("domain_names", "must not be empty");
  const managed = addCertificate(call, { ...common, ...UNISSUED, domain_names, status: PENDING });
  const resources = [{ id: managed.id, type: "certificate" }];
  const action = enqueue(call, { command: "create_certificate", resources, ...issue(call, managed) });
  return { certificate: certificates.render(call, managed), action };
}

export const certificateRoutes: Route[] = [
  ...readRoutes(certificates),
  ...historyRoutes(certificates),
  post("/certificates", create),
  updateRoute(certificates),
  deleteRoute(certificates, {
    plan(call, certificate) {
      if (usersOf(call, certificate).length > 0)
        throw new ApiError("resource_in_use", "the certificate is in use");
      return {};
    },
  }),
  actionRoute(certificates, "retry", "issue_certificate", (call, certificate) => {
    if (certificate.status?.issuance !== "failed" && certificate.status?.renewal !== "failed") {
      throw new ApiError("unsupported_error", "only a failed managed certificate can be retried");
    }
    return issue(call, certificate);
  }),
];
