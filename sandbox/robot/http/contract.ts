import type { SimRequest } from "../../kit/exchange.ts";
import { RULE_KEY } from "../model/firewall.ts";
import type { Route } from "../table.ts";
import { Form } from "./form.ts";

export interface Reading {
  form: Form;
  absent: string[];
  /** Each way in which the request departs from the route table. Values are never quoted. */
  problems: string[];
}

/** The lists for which a lone value without brackets is documented. */
const MAY_BE_BARE = ["ip", "subnet", "server"];

/** What does not fit is ignored, not refused: the unforgiving reading, in which a misspelt `test` buys. */
export function readRequest(route: Route, request: SimRequest, raw: { url: string; body: Buffer }): Reading {
  const query = raw.url.slice(request.path.length + 1);
  const body = raw.body.toString();
  const problems: string[] = [];
  const isGet = route.method === "GET";
  const isForm =
    /^application\/x-www-form-urlencoded\b/i.test(request.headers["content-type"] ?? "") &&
    !/^\s*[[{]/.test(body);

  if (isGet && body) problems.push("a GET has no body");
  if (!isGet && query) problems.push("parameters belong in the body, not in the query");
  if (!isGet && body && !isForm) problems.push("the body is not form-encoded");

  const readableBody = isForm ? body : "";
  const form = new Form(isGet ? query : readableBody);
  const known = [...route.required, ...route.optional];
  for (const key of new Set(form.pairs.keys())) {
    const problem = keyProblem(key, form.pairs.getAll(key).length, known);
    if (problem === "is unknown") form.pairs.delete(key);
    if (problem) problems.push(`parameter ${key} ${problem}`);
  }

  const absent = route.required
    .map((name) => name.replace("[]", ""))
    .filter((name) => !form.list(name).some(Boolean));
  problems.push(...absent.map((name) => `parameter ${name} is required`));
  return { form, absent, problems };
}

function keyProblem(key: string, count: number, known: string[]): string | undefined {
  if (known.includes(`${key}[]`)) {
    return count === 1 && MAY_BE_BARE.includes(key) ? undefined : "is a list and needs brackets";
  }
  if (key === "rules" || !known.includes(RULE_KEY.test(key) ? "rules" : key)) return "is unknown";
  return count > 1 && !key.endsWith("[]") ? "is repeated" : undefined;
}
