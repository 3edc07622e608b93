import { callTo } from "../../../src/provider-api/call.ts";
import type { Provider } from "../../../src/provider-api/provider.ts";
import { kindFromList } from "../../../src/provider-kit/kinds.ts";
import { listRoutes, operations } from "./operations.ts";

const routes = kindFromList({
  kind: "route",
  operation: "exampleproxy.list_routes",
  listRows: listRoutes,
  describe: ({ id, domain, backend, live }) => ({
    id,
    name: domain,
    status: live ? "live" : "not_loaded",
    domains: [domain],
    details: { backend },
    wiring: { upstreams: [backend] },
  }),
});

export const provider: Provider = {
  dialect: {
    authorize: (token) => ({ authorization: `Bearer ${token}` }),
    explain: ({ text }) => ({ message: text }),
  },
  isSecretField: () => false,
  healthCheck: async (context) => ({ rights: `reads ${(await listRoutes(context)).length} routes` }),
  operations,
  kinds: [routes],
  roles: {
    route: {
      part: "route",
      faults: ({ name, status }) =>
        status === "live"
          ? []
          : [{ evidence: `The proxy has not loaded ${name}.`, fix: "Restart the proxy." }],
    },
  },
  expose: (domain, backend) => callTo("exampleproxy.create_route", { domain, backend }),
};
