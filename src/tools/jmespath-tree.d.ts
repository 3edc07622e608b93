import "jmespath";

/** The parser and its tree, which the package exports and its published types leave out. */
declare module "jmespath" {
  export type Node =
    | { type: "Identity" | "Current" }
    | { type: "Literal"; value: unknown }
    | { type: "Field"; name: string }
    | { type: "Index"; value: number }
    | { type: "Slice"; children: (number | null)[] }
    | { type: "Flatten" | "NotExpression"; children: [Node] }
    | { type: "ExpressionReference"; children: [Node] }
    | {
        type: "Subexpression" | "IndexExpression" | "Pipe" | "OrExpression" | "AndExpression";
        children: [Node, Node];
      }
    | {
        type: "Projection" | "ValueProjection" | "FilterProjection";
        children: [source: Node, each: Node, condition?: Node];
      }
    | { type: "MultiSelectList"; children: Node[] }
    | { type: "MultiSelectHash"; children: { name: string; value: Node }[] }
    | { type: "Comparator"; name: "EQ" | "NE" | "GT" | "GTE" | "LT" | "LTE"; children: [Node, Node] }
    | { type: "Function"; name: string; children: Node[] };

  export function compile(expression: string): Node;
}
