import { mayManage } from "../http/access.ts";
import type { Route } from "../http/context.ts";
import { ApiError } from "../http/replies.ts";
import { CERTIFICATE_FIELDS } from "../model/rows.ts";
import { has } from "../model/version.ts";
import { resourceRoutes } from "./resource.ts";

export const certificateRoutes: Route[] = resourceRoutes({
  path: "/api/v1/certificates",
  table: "certificates",
  rows: (state) => state.certificates,
  fields: CERTIFICATE_FIELDS,
  since: { dns_provider: "managedCertificates", dns_profile_id: "managedCertificates" },
  alsoReturns: ["owner_id"],
  deletesBlindly: true,
  syncs: "nothing",
  withheld(context, row) {
    const isTrusted = context.scope === "full" && context.user.role !== "view" && mayManage(context, row);
    return isTrusted || !has(context.state, "withholding") ? [] : ["key_pem", "key_path", "cert_path"];
  },
  prepare(_, draft) {
    if (!draft.name) throw new ApiError(400, "name is required");
  },
  beforeDelete({ state }, { id }) {
    const rows = [...state.proxyHosts, ...state.redirections, ...state.rawRoutes];
    if (rows.some((row) => row.certificate_id === id)) {
      throw new ApiError(409, "certificate is in use by one or more hosts; remove references first");
    }
  },
});
