import { addMissingBodies } from "./coolify-bodies.mjs";

const BOOLEAN = { type: "boolean" };
const STRING = { type: "string" };

/** Routes that answer 404 outside development builds. */
const UNRELEASED =
  /^\/(\w+\/\{uuid\}\/migrate|servers\/import|servers\/\{uuid\}\/(export(\/mailbox)?|claim|transfer\/complete))$/;

/** Coolify's OpenAPI file, with corrections where Coolify's code behaves differently. */
export const coolify = {
  provider: "coolify",
  files: [{ name: "coolify.openapi.json" }],
  // Coolify's operation ids follow no pattern, and the routes that the file leaves out have none.
  keyOf: ({ method, path }) => `${method} ${path}`,

  correct(routes) {
    for (const [key, { path }] of Object.entries(routes)) if (UNRELEASED.test(path)) delete routes[key];
    addMissingRoutes(routes);
    correctParameters(routes);
    addMissingBodies(routes);
  },
};

function addMissingRoutes(routes) {
  const add = (method, path, rest) => {
    routes[`${method} ${path}`] ??= { method, path, required: [], ...rest };
  };
  add("GET", "/teams/current");
  add("GET", "/teams/current/members");
  add("GET", "/settings/email");
  add("PATCH", "/settings/email");
  add("PATCH", "/security/keys/{uuid}", {
    required: ["private_key", "uuid"],
    params: { uuid: STRING },
    body: routes["POST /security/keys"].body,
  });
  delete routes["PATCH /security/keys"];
}

function correctParameters(routes) {
  const extend = (key, fields) => Object.assign(routes[key].body, fields);
  const need = (key, ...names) => routes[key].required.unshift(...names);

  for (const route of Object.values(routes)) {
    // A create needs the environment's name or its uuid, not both.
    if (route.required.includes("environment_name"))
      route.required = route.required.filter((name) => !/^environment_(name|uuid)$/.test(name));
  }

  const variable = { is_buildtime: BOOLEAN, is_runtime: BOOLEAN, comment: STRING };
  Object.assign(routes["PATCH /applications/{uuid}/envs/bulk"].body.data.items.properties, variable);
  for (const method of ["POST", "PATCH"]) {
    extend(`${method} /applications/{uuid}/envs`, variable);
    extend(`${method} /services/{uuid}/envs`, { comment: STRING });
    extend(`${method} /databases/{uuid}/envs`, { comment: STRING });
  }

  const application = routes["PATCH /applications/{uuid}"].body;
  Object.assign(application, {
    dockerfile_target_build: STRING,
    custom_nginx_configuration: STRING,
    is_http_basic_auth_enabled: BOOLEAN,
    http_basic_auth_username: STRING,
    http_basic_auth_password: STRING,
  });
  for (const refused of ["dockerfile", "project_uuid", "server_uuid", "environment_name", "destination_uuid"])
    delete application[refused];

  const role = { ...STRING, enum: ["deployment", "build", "both"], description: "From Coolify 4.4" };
  for (const key of ["POST /servers", "PATCH /servers/{uuid}"]) extend(key, { server_role: role });
  routes["DELETE /servers/{uuid}"].query = { force: BOOLEAN };
  need("POST /servers", "ip", "private_key_uuid");
  need("POST /projects", "name");
  need("POST /projects/{uuid}/environments", "name");

  for (const route of Object.values(routes)) {
    if (route.method === "GET" && route.path.startsWith("/vultr/"))
      route.query = routes["GET /hetzner/locations"].query;
  }
}
