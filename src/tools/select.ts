import jmespath, { type Node } from "jmespath";
import { messageOf, Problem } from "../core/problem.ts";
import { isJsonObject } from "../core/result.ts";
import { SelectionMeter } from "./select-meter.ts";

/**
 * The functions that order a list by a key expression, each as JMESPath over `{key, index}` pairs. The keys are
 * evaluated here, where the work is metered. The library's `min_by` and `max_by` return null for string keys.
 */
const ORDER_BY_KEY = new Map([
  ["sort_by", "sort_by(a, &key)[].index"],
  ["min_by", "sort_by(a, &key)[0].index"],
  // Reversed, so that the first of several equal keys wins.
  ["max_by", "sort_by(reverse(a), &key)[-1].index"],
]);
const COMPARATORS = { EQ: "==", NE: "!=", GT: ">", GTE: ">=", LT: "<", LTE: "<=" };

/**
 * Evaluates JMESPath within a limit on work and size. The library parses, compares and runs the functions.
 * The library's interpreter cannot be stopped or metered, and a 131-character expression can run in it for minutes.
 */
export function select(expression: string, data: unknown): unknown {
  try {
    return new Selection(new SelectionMeter(data)).visit(jmespath.compile(expression), data ?? null);
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem(
      "invalid_arguments",
      `"select" is not valid JMESPath for this data (${messageOf(error)}). It sees a list as plain records, not as a table: [].{name: name}`,
    );
  }
}

class Selection {
  constructor(private readonly meter: SelectionMeter) {}

  visit(node: Node, value: unknown): unknown {
    return this.meter.countStep(this.evaluate(node, value) ?? null);
  }

  private evaluate(node: Node, value: unknown): unknown {
    switch (node.type) {
      case "Identity":
      case "Current":
        return value;
      case "Literal":
        return node.value;
      case "Field":
        return isJsonObject(value) && Object.hasOwn(value, node.name) ? value[node.name] : null;
      case "Index":
        return Array.isArray(value) ? value.at(node.value) : null;
      case "Slice":
        return this.runInLibrary(`a[${node.children.join(":")}]`, [value]);
      case "Flatten": {
        const list = this.visit(node.children[0], value);
        return Array.isArray(list) ? this.meter.countScan(list).flat() : null;
      }
      case "Subexpression":
      case "IndexExpression":
      case "Pipe":
        return this.visit(node.children[1], this.visit(node.children[0], value));
      case "Projection":
      case "ValueProjection":
      case "FilterProjection": {
        const [source, each, condition] = node.children;
        const items = itemsOf(this.visit(source, value), node.type === "ValueProjection");
        const kept = condition ? items?.filter((item) => this.isTruthy(this.visit(condition, item))) : items;
        return kept?.map((item) => this.visit(each, item)).filter((item) => item !== null);
      }
      case "MultiSelectList":
        return value === null ? null : node.children.map((child) => this.visit(child, value));
      case "MultiSelectHash":
        if (value === null) return null;
        return Object.fromEntries(node.children.map((pair) => [pair.name, this.visit(pair.value, value)]));
      case "OrExpression":
      case "AndExpression": {
        const first = this.visit(node.children[0], value);
        const shortCircuits = this.isTruthy(first) === (node.type === "OrExpression");
        return shortCircuits ? first : this.visit(node.children[1], value);
      }
      case "NotExpression":
        return !this.isTruthy(this.visit(node.children[0], value));
      case "Comparator":
        return this.runInLibrary(`a ${COMPARATORS[node.name]} b`, this.visitAll(node.children, value));
      case "Function":
        return this.callFunction(node.name, node.children, value);
      case "ExpressionReference":
        throw new Error(`only map, ${[...ORDER_BY_KEY.keys()].join(", ")} take an expression`);
    }
  }

  private visitAll(nodes: Node[], value: unknown): unknown[] {
    return nodes.map((node) => this.visit(node, value));
  }

  private isTruthy(value: unknown): boolean {
    if (isJsonObject(value)) return Object.keys(this.meter.countScan(value)).length > 0;
    return Array.isArray(value) ? value.length > 0 : value !== null && value !== false && value !== "";
  }

  private callFunction(name: string, parameters: Node[], value: unknown): unknown {
    const ordering = ORDER_BY_KEY.get(name);
    if (name === "map" || ordering) {
      const [list, reference] = name === "map" ? parameters.toReversed() : parameters;
      const items = list && parameters.length === 2 && this.visit(list, value);
      if (!Array.isArray(items) || reference?.type !== "ExpressionReference")
        throw new Error(`${name}() takes a list and an expression that starts with &`);
      const keys = items.map((item) => this.visit(reference.children[0], item));
      if (!ordering) return keys;
      const found = this.runInLibrary(ordering, [keys.map((key, index) => ({ key, index }))], true);
      return Array.isArray(found) ? found.map((index) => items[index]) : items[Number(found ?? -1)];
    }
    const values = this.visitAll(parameters, value);
    const [separator, parts] = values;
    // Only `join` can return far more than its arguments hold.
    if (name === "join" && typeof separator === "string" && Array.isArray(parts))
      this.meter.requireSizeWithinLimit(separator.length * parts.length);
    const names = values.map((_, index) => (index < 2 ? "ab"[index] : `rest[${index - 2}]`));
    return this.runInLibrary(`${name}(${names.join()})`, values, name === "sort");
  }

  /** Runs one operator or function in the library, with the evaluated `values` bound to `a`, `b` and `rest`. */
  private runInLibrary(expression: string, values: unknown[], sorts = false): unknown {
    const [a, b, ...rest] = this.meter.countLibraryCall(values, sorts);
    return jmespath.search({ a, b, rest }, expression);
  }
}

function itemsOf(source: unknown, ofObject: boolean): unknown[] | undefined {
  if (ofObject) return isJsonObject(source) ? Object.values(source) : undefined;
  return Array.isArray(source) ? source : undefined;
}
