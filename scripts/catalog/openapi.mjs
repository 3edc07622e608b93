/** Only these keywords are taken from a spec: names, types and bounds, and none of its prose. */
const KEPT_KEYWORDS = [
  "type",
  "enum",
  "minimum",
  "maximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
];

/** The routes of an OpenAPI document, by operation id, in the form of `src/provider-kit/routes.ts`. */
export function routesOf(spec) {
  const routes = {};
  for (const [path, operations] of Object.entries(spec.paths)) {
    for (const [method, operation] of Object.entries(operations)) {
      routes[operation.operationId] = routeOf(spec, method.toUpperCase(), path, operation);
    }
  }
  return routes;
}

function routeOf(spec, method, template, { parameters = [], requestBody }) {
  const content = requestBody?.content["application/json"];
  const body = content && simplify(spec, content.schema);
  const route = { method, path: template, required: [...(body?.required ?? [])] };
  const taken = [
    ...Object.keys(body?.properties ?? {}),
    ...parameters.filter((each) => each.in === "query").map(({ name }) => name),
  ];

  for (const parameter of parameters) {
    const inPath = parameter.in === "path";
    const name = inPath && taken.includes(parameter.name) ? `path_${parameter.name}` : parameter.name;
    const place = inPath ? "params" : "query";
    if (inPath) route.path = route.path.replace(`{${parameter.name}}`, `{${name}}`);
    if (inPath || parameter.required) route.required.push(name);
    route[place] = { ...route[place], [name]: simplify(spec, parameter.schema) };
  }
  if (body) route.body = body.properties ?? {};
  return route;
}

function simplify(spec, given) {
  const schema = given.$ref ? spec.components.schemas[given.$ref.split("/").at(-1)] : given;
  const simplified = Object.fromEntries(
    KEPT_KEYWORDS.filter((key) => key in schema && schema[key] !== Number.MAX_SAFE_INTEGER).map((key) => [
      key,
      schema[key],
    ]),
  );
  if (schema.nullable && schema.type) simplified.type = [schema.type, "null"];
  if (schema.nullable && schema.enum) simplified.enum = [...new Set([...schema.enum, null])];
  if (schema.items) simplified.items = simplify(spec, schema.items);
  if (typeof schema.additionalProperties === "object")
    simplified.additionalProperties = simplify(spec, schema.additionalProperties);
  if (schema.properties) {
    const members = Object.entries(schema.properties).map(([name, member]) => [name, simplify(spec, member)]);
    // Reject unknown members, since the provider would silently ignore a misspelt one.
    Object.assign(simplified, {
      properties: Object.fromEntries(members),
      required: schema.required,
      additionalProperties: false,
    });
  }

  const all = schema.allOf?.map((part) => simplify(spec, part)) ?? [];
  const some = schema.oneOf?.map((part) => simplify(spec, part)) ?? [];
  if (some.length > 0 && !some.every((part) => part.properties)) return { anyOf: some };
  return [...all, ...(some.length > 0 ? [some.reduce(mergeOneOf)] : [])].reduce(mergeAllOf, simplified);
}

function mergeAllOf(first, second) {
  const required = [...new Set([...(first.required ?? []), ...(second.required ?? [])])];
  return { ...first, ...second, properties: mergeMembers(first, second), required };
}

/** Arguments are flat, so alternatives become one object that requires what all of them do. */
function mergeOneOf(first, second) {
  return {
    ...mergeAllOf(first, second),
    required: first.required?.filter((name) => second.required?.includes(name)),
  };
}

function mergeMembers(first, second) {
  const members = { ...first.properties };
  for (const [name, member] of Object.entries(second.properties ?? {})) {
    const choices = member.enum &&
      members[name]?.enum && { enum: [...new Set([...members[name].enum, ...member.enum])] };
    const nested = member.properties && members[name]?.properties && mergeOneOf(members[name], member);
    members[name] = { ...member, ...choices, ...nested };
  }
  return members;
}
