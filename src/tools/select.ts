import jmespath, { type Node } from "jmespath";
import { messageOf, Problem } from "../core/problem.ts";
import { isJsonObject } from "../core/result.ts";
import { SelectionMeter } from "./select-meter.ts";

/** Those that take an expression, which the library would evaluate out of the meter's sight. */
const BY_KEY = ["sort_by", "min_by", "max_by"];
const COMPARATORS = { EQ: "==", NE: "!=", GT: ">", GTE: ">=", LT: "<", LTE: "<=" };

/**
 * Evaluates JMESPath within a limit on work and size. The library parses, compares and runs the functions.
 * Its own walk over the expression cannot be stopped or measured, and 131 characters can keep that busy for minutes.
 */
export function select(expression: string, data: unknown): unknown {
  try {
    return new Selection(new SelectionMeter(data)).visit(jmespath.compile(expression), data ?? null);
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem(
      "invalid_arguments",
      `"select" is not JMESPath that fits this data (${messageOf(error)}). A list is selected from as plain records: [].{name: name}`,
    );
  }
}

class Selection {
  constructor(private readonly meter: SelectionMeter) {}

  visit(node: Node, value: unknown): unknown {
    return this.meter.step(this.evaluate(node, value) ?? null);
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
        return this.ask(`a[${node.children.join(":")}]`, [value]);
      case "Flatten": {
        const list = this.visit(node.children[0], value);
        return Array.isArray(list) ? this.meter.handle(list).flat() : null;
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
        const kept = condition ? items?.filter((item) => this.holds(this.visit(condition, item))) : items;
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
        const decides = this.holds(first) === (node.type === "OrExpression");
        return decides ? first : this.visit(node.children[1], value);
      }
      case "NotExpression":
        return !this.holds(this.visit(node.children[0], value));
      case "Comparator":
        return this.ask(`a ${COMPARATORS[node.name]} b`, this.visitAll(node.children, value));
      case "Function":
        return this.call(node.name, node.children, value);
      case "ExpressionReference":
        throw new Error(`only map, ${BY_KEY.join(", ")} take an expression`);
    }
  }

  private visitAll(nodes: Node[], value: unknown): unknown[] {
    return nodes.map((node) => this.visit(node, value));
  }

  private holds(value: unknown): boolean {
    if (isJsonObject(value)) return Object.keys(this.meter.handle(value)).length > 0;
    return Array.isArray(value) ? value.length > 0 : value !== null && value !== false && value !== "";
  }

  private call(name: string, parameters: Node[], value: unknown): unknown {
    if (name === "map" || BY_KEY.includes(name)) {
      const [list, reference] = name === "map" ? parameters.toReversed() : parameters;
      const items = list && parameters.length === 2 && this.visit(list, value);
      if (!Array.isArray(items) || reference?.type !== "ExpressionReference")
        throw new Error(`${name}() takes a list and an expression that starts with &`);
      const keys = items.map((item) => this.visit(reference.children[0], item));
      if (name === "map") return keys;
      const keyed = keys.map((key, place) => ({ key, place }));
      const places = this.ask(`${name}(a, &key)${name === "sort_by" ? "[]" : ""}.place`, [keyed], true);
      return Array.isArray(places) ? places.map((place) => items[place]) : items[Number(places ?? -1)];
    }
    const values = this.visitAll(parameters, value);
    const [separator, parts] = values;
    // The one function whose result can be far larger than what it is given.
    if (name === "join" && typeof separator === "string" && Array.isArray(parts))
      this.meter.requireRoom(separator.length * parts.length);
    const names = values.map((_, place) => (place < 2 ? "ab"[place] : `rest[${place - 2}]`));
    return this.ask(`${name}(${names.join()})`, values, name === "sort");
  }

  /** Has the library do one thing with values that are already worked out. */
  private ask(expression: string, values: unknown[], sorts = false): unknown {
    const [a, b, ...rest] = this.meter.handOver(values, sorts);
    return jmespath.search({ a, b, rest }, expression);
  }
}

function itemsOf(source: unknown, ofObject: boolean): unknown[] | undefined {
  if (ofObject) return isJsonObject(source) ? Object.values(source) : undefined;
  return Array.isArray(source) ? source : undefined;
}
