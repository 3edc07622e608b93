import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isRecord, type SimRequest } from "./exchange.ts";
import { createRouter, type Router } from "./router.ts";

export interface Schema {
  $ref?: string;
  type?: string | string[];
  enum?: unknown[];
  nullable?: boolean;
  properties?: Record<string, Schema>;
  items?: Schema;
  required?: string[];
  additionalProperties?: unknown;
  allOf?: Schema[];
  oneOf?: Schema[];
}

/** How the provider really treats one operation. One that the file lacks is added by listing it. */
export interface Correction {
  /** The file lists it, but a released build does not serve it. */
  absent?: boolean;
  /** Parameters and body fields that the file leaves out. */
  query?: Record<string, Schema>;
  body?: Record<string, Schema>;
  /** Body fields that the file lists and the provider refuses. */
  refused?: string[];
  /** Body fields that the file marks as required, of which one is enough. */
  oneRequired?: string[];
  /** The file does not describe the body, so it cannot be checked. */
  anyBody?: boolean;
  /** The query parameters may come in the body instead. */
  queryInBody?: boolean;
}

export interface SpecCorrections {
  /** What precedes the file's paths on the wire, such as `/api/v1`. */
  basePath?: string;
  /** Null is how this API clears a field, although the file seldom says so. */
  nullClears?: boolean;
  /** Also check the names and types of fields inside body fields. */
  nested?: boolean;
  /** By method and template, such as `POST /deploy`. */
  operations?: Record<string, Correction>;
}

interface Parameter {
  $ref?: string;
  name: string;
  in: string;
  required?: boolean;
  schema?: Schema;
}

interface SpecOperation {
  parameters?: Parameter[];
  requestBody?: { content?: Record<string, { schema?: Schema }> };
}

interface Spec {
  paths: Record<string, Record<string, SpecOperation> & { parameters?: Parameter[] }>;
}

interface Fields {
  known: Record<string, Schema>;
  required: string[];
  /** Unknown fields are no problem. */
  open: boolean;
}

interface Operation {
  method: string;
  path: string;
  query: Fields;
  body: Fields;
  correction: Correction;
}

const METHODS = ["get", "head", "post", "put", "patch", "delete"];
const specs = new Map<string, Spec>();
const routers = new Map<string, Router<Operation>>();

/** A file in the folder that STACKHAND_SPECS names. Undefined when that is unset: skip the check. */
export function specPath(fileName: string): string | undefined {
  const folder = process.env.STACKHAND_SPECS;
  return folder ? join(folder, fileName) : undefined;
}

/** Holds requests against an OpenAPI file, and returns each distinct problem as a sentence. */
export function checkRequests(
  specFile: string,
  requests: readonly Omit<SimRequest, "headers">[],
  corrections: SpecCorrections = {},
): string[] {
  const match = loadRouter(specFile, corrections);
  const { basePath = "", nullClears = false, nested = false } = corrections;
  const problems = requests.flatMap(({ method, path, query, body = {} }) => {
    // Whatever comes before the base path is the instance's own prefix.
    const start = path.indexOf(`${basePath}/`);
    const operation = start < 0 ? undefined : match(method, path.slice(start + basePath.length))?.route;
    if (!operation) return [`${method} ${path}: no such operation`];
    return [
      ...fieldProblems("query parameter", query, operation.query, queryProblem),
      ...bodyProblems(body, operation, nullClears),
      ...(nested ? nestedProblems(loadSpec(specFile), body, operation.body.known, "") : []),
    ].map((problem) => `${method} ${operation.path}: ${problem}`);
  });
  return [...new Set(problems)];
}

/** Whether the file has this method and template. The names of placeholders do not matter. */
export function hasOperation(
  specFile: string,
  method: string,
  template: string,
  corrections: SpecCorrections = {},
): boolean {
  const shape = (path: string) => path.replace(/\{[^}]*\}/g, "{}");
  return loadOperations(specFile, corrections).some(
    (operation) => operation.method === method.toUpperCase() && shape(operation.path) === shape(template),
  );
}

function loadSpec(specFile: string): Spec {
  const spec: Spec = specs.get(specFile) ?? JSON.parse(readFileSync(specFile, "utf8"));
  specs.set(specFile, spec);
  return spec;
}

/** Reading all operations takes longer than most tests do. */
function loadRouter(specFile: string, corrections: SpecCorrections): Router<Operation> {
  const key = JSON.stringify([specFile, corrections.operations]);
  const router = routers.get(key) ?? createRouter(loadOperations(specFile, corrections));
  routers.set(key, router);
  return router;
}

function loadOperations(specFile: string, { operations: corrections = {} }: SpecCorrections): Operation[] {
  const spec = loadSpec(specFile);
  const listed = Object.entries(spec.paths).flatMap(([path, item]) =>
    METHODS.filter((method) => method in item).map((method) => `${method.toUpperCase()} ${path}`),
  );
  return [...new Set([...listed, ...Object.keys(corrections)])]
    .filter((key) => !corrections[key]?.absent)
    .map((key) => readOperation(spec, key, corrections[key] ?? {}));
}

function readOperation(spec: Spec, key: string, correction: Correction): Operation {
  const [method = "", path = ""] = key.split(" ");
  const item = spec.paths[path];
  const { parameters = [], requestBody } = item?.[method.toLowerCase()] ?? {};
  const inQuery = [...(item?.parameters ?? []), ...parameters]
    .map((parameter) => resolve(spec, parameter))
    .filter((parameter) => parameter.in === "query");
  const query = {
    ...Object.fromEntries(inQuery.map(({ name, schema = {} }) => [name, resolve(spec, schema)])),
    ...correction.query,
  };

  const body = flatten(spec, requestBody?.content?.["application/json"]?.schema ?? {});
  const bodyFields = Object.entries({
    ...body.known,
    ...correction.body,
    ...(correction.queryInBody && query),
  });
  return {
    method,
    path,
    correction,
    query: { known: query, required: inQuery.filter((p) => p.required).map((p) => p.name), open: false },
    body: {
      known: Object.fromEntries(bodyFields.filter(([name]) => !correction.refused?.includes(name))),
      required: body.required.filter((name) => !correction.oneRequired?.includes(name)),
      open: body.open || correction.anyBody === true,
    },
  };
}

function resolve<T extends { $ref?: string }>(spec: Spec, node: T): T {
  if (!node.$ref) return node;
  const steps = node.$ref.split("/").slice(1);
  const target = steps.reduce<unknown>((parent, step) => (isRecord(parent) ? parent[step] : undefined), spec);
  if (!target) throw new Error(`The OpenAPI file refers to ${node.$ref}, which it does not contain.`);
  return resolve(spec, target as T);
}

/** The top-level fields of a schema. A field of any `oneOf` branch is known, and none is required. */
function flatten(spec: Spec, unresolved: Schema): Fields {
  const schema = resolve(spec, unresolved);
  const all = (schema.allOf ?? []).map((part) => flatten(spec, part));
  const parts = [...all, ...(schema.oneOf ?? []).map((part) => flatten(spec, part))];
  const own = Object.entries(schema.properties ?? {}).map(([name, field]) => [name, resolve(spec, field)]);
  return {
    known: Object.fromEntries([...parts.flatMap((part) => Object.entries(part.known)), ...own]),
    required: [...(schema.required ?? []), ...all.flatMap((part) => part.required)],
    open: Boolean(schema.additionalProperties) || parts.some((part) => part.open),
  };
}

function bodyProblems(body: unknown, operation: Operation, nullClears: boolean): string[] {
  if (!isRecord(body)) return ["the body is not a JSON object"];
  const problems = fieldProblems("body field", body, operation.body, (value, schema) =>
    value === null && (nullClears || schema.nullable) ? undefined : valueProblem(value, schema),
  );
  const { oneRequired } = operation.correction;
  if (oneRequired && !oneRequired.some((name) => name in body)) {
    problems.push(`one of the body fields ${oneRequired.join(", ")} is required`);
  }
  return problems;
}

/** Not what is required: files reuse reply schemas here, in which everything is. */
function nestedProblems(spec: Spec, parent: unknown, known: Fields["known"], prefix: string): string[] {
  return Object.entries(known).flatMap(([name, schema]) => {
    const fields = { ...flatten(spec, schema.items ?? schema), required: [] };
    if (!isRecord(parent) || Object.keys(fields.known).length === 0) return [];
    const path = `${prefix}${name}.`;
    return [parent[name]]
      .flat()
      .filter(isRecord)
      .flatMap((child) => [
        ...fieldProblems(`in ${prefix}${name}, field`, child, fields, valueProblem),
        ...nestedProblems(spec, child, fields.known, path),
      ]);
  });
}

function fieldProblems(
  noun: string,
  values: Record<string, unknown>,
  { known, required, open }: Fields,
  check: (value: unknown, schema: Schema) => string | undefined,
): string[] {
  const problems = required.filter((name) => !(name in values)).map((name) => `${noun} ${name} is required`);
  for (const [name, value] of Object.entries(values)) {
    const schema = Object.hasOwn(known, name) ? known[name] : undefined;
    if (!schema && !open) problems.push(`${noun} ${name} is unknown`);
    const problem = schema && check(value, schema);
    if (problem) problems.push(`${noun} ${name} ${problem}`);
  }
  return problems;
}

/** A query value is always text, so it is first read as the type that the file asks for. */
function queryProblem(value: unknown, schema: Schema): string | undefined {
  const types = [schema.type].flat();
  if (types.includes("array")) return undefined;
  if (typeof value !== "string") return "is repeated";
  if (types.includes("boolean") && ["true", "false", "1", "0"].includes(value)) return undefined;
  const isNumber = (types.includes("integer") || types.includes("number")) && /^-?\d+(\.\d+)?$/.test(value);
  return valueProblem(isNumber ? Number(value) : value, schema);
}

/** Never quotes the value, which may be a secret. */
function valueProblem(value: unknown, schema: Schema): string | undefined {
  const types = [schema.type ?? []].flat();
  if (types.length > 0 && !typesOf(value).some((type) => types.includes(type))) {
    return `should be ${types.join(" or ")}, not ${typesOf(value)[0]}`;
  }
  return schema.enum && !schema.enum.includes(value)
    ? `should be one of ${schema.enum.join(", ")}`
    : undefined;
}

function typesOf(value: unknown): string[] {
  if (value === null) return ["null"];
  if (Array.isArray(value)) return ["array"];
  return Number.isInteger(value) ? ["integer", "number"] : [typeof value];
}
