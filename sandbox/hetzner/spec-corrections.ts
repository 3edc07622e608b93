import type { Simulator } from "../kit/server.ts";
import { checkRequests, type SpecCorrections, specPath } from "../kit/spec-check.ts";

export const CLOUD_SPEC_FILE = "hetzner-cloud.openapi.json";
export const ACCOUNT_SPEC_FILE = "hetzner-account.openapi.json";

const ID_OR_NAME = { type: ["string", "integer"] };
const INTEGER = { type: "integer" };
const LIST = { type: "array" };
const OBJECT = { type: "object" };

/** Where the Cloud API has moved on from its OpenAPI file, or never agreed with it. */
export const cloudCorrections: SpecCorrections = {
  basePath: "/v1",
  nested: true,
  operations: {
    // Removed: they answer 410.
    "GET /datacenters": { absent: true },
    "GET /datacenters/{id}": { absent: true },
    // Newer than the file.
    "GET /networks/{id}/members": {
      query: { type: LIST, status: LIST, subnet: LIST, page: INTEGER, per_page: INTEGER },
    },
    "POST /load_balancers": { body: { public_net: OBJECT } },
    "POST /volumes": { body: { assignee: OBJECT, location: ID_OR_NAME } },
    "POST /volumes/{id}/actions/attach": { body: { assignee: OBJECT }, oneRequired: ["server", "assignee"] },
    // Typed as strings, but Hetzner's own clients send ids.
    "POST /servers": {
      body: { server_type: ID_OR_NAME, image: ID_OR_NAME, location: ID_OR_NAME, ssh_keys: LIST },
    },
    "POST /servers/{id}/actions/rebuild": { body: { image: ID_OR_NAME } },
    "POST /servers/{id}/actions/change_type": { body: { server_type: ID_OR_NAME } },
  },
};

export const accountCorrections: SpecCorrections = { basePath: "/v1", nested: true };

/** What the recorded requests got wrong. Empty when STACKHAND_SPECS is unset. */
export function specProblems({ cloud, account }: { cloud: Simulator; account: Simulator }): string[] {
  const check = (fileName: string, host: Simulator, corrections: SpecCorrections) => {
    const file = specPath(fileName);
    return file && host.requests.length > 0 ? checkRequests(file, host.requests, corrections) : [];
  };
  return [
    ...check(CLOUD_SPEC_FILE, cloud, cloudCorrections),
    ...check(ACCOUNT_SPEC_FILE, account, accountCorrections),
  ];
}
