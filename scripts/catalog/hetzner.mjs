const list = (items) => ({ type: "array", items });
const object = (properties) => ({ type: "object", properties, additionalProperties: false });

/** Hetzner's OpenAPI files, with corrections where the API has changed since they were published. */
export const hetzner = {
  provider: "hetzner",
  files: [
    { name: "hetzner-cloud.openapi.json" },
    { name: "hetzner-account.openapi.json", surface: "account" },
  ],

  correct(routes) {
    // The data centre routes answer 410.
    delete routes.list_datacenters;
    delete routes.get_datacenter;

    routes.list_network_members ??= {
      method: "GET",
      path: "/networks/{id}/members",
      required: ["id"],
      params: routes.get_network.params,
      query: {
        type: list({ type: "string", enum: ["server", "load_balancer"] }),
        status: list({ type: "string", enum: ["ok", "attaching", "detaching", "updating", "error"] }),
        subnet: { type: "string" },
        page: routes.list_networks.query.page,
        per_page: routes.list_networks.query.per_page,
      },
    };

    const primaryIp = { type: ["integer", "null"], minimum: 1 };
    routes.create_load_balancer.body.public_net ??= object({ ipv4: primaryIp, ipv6: primaryIp });

    const assignee = object({ id: { type: "integer" }, type: { type: "string", enum: ["server"] } });
    for (const route of [routes.create_volume, routes.attach_volume]) {
      route.body.assignee ??= assignee;
      route.required = route.required.filter((name) => name !== "server");
    }

    for (const route of Object.values(routes)) {
      if (route.path.endsWith("/change_dns_ptr"))
        route.required = [...new Set([...route.required, "dns_ptr"])];
    }
  },
};
