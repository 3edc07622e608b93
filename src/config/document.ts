import {
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  type Node,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { findJsoncError, JSONC, lineAt } from "./jsonc-check.ts";
import { quoteName } from "./pasted-tokens.ts";
import { ConfigError } from "./types.ts";

const SYNTAX_FIXES: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: "Only numbers, true, false and // comments are allowed outside straight double quotes.",
  PropertyNameExpected: "A key in double quotes belongs here.",
  ValueExpected: "A value belongs here.",
  ColonExpected: "Put a colon after the key.",
  CommaExpected: "Put a comma before this entry.",
  CloseBraceExpected: 'Add the missing "}".',
  CloseBracketExpected: 'Add the missing "]".',
  EndOfFileExpected: 'Remove what follows the closing "}".',
  UnexpectedEndOfComment: 'Close the comment with "*/".',
  UnexpectedEndOfString: "Close the string with a double quote on the same line.",
  InvalidEscapeCharacter: "Write a backslash twice, or use / in paths.",
  InvalidUnicode: "Write a backslash twice, or use / in paths.",
  InvalidCharacter: "Remove the tab or control character from the string.",
};

/** A parsed JSONC file that knows the line of each setting. Error messages never quote a value. */
export class ConfigDocument {
  readonly value: unknown;
  private readonly text: string;
  private readonly root: Node | undefined;

  constructor(
    readonly path: string,
    bytes: Uint8Array,
  ) {
    this.text = new TextDecoder().decode(bytes);
    if (this.text.includes("\0")) {
      throw new ConfigError(`${path}:1: the file is UTF-16, or not text. Save it as UTF-8.`);
    }
    const jsoncError = findJsoncError(this.text);
    if (jsoncError && "limit" in jsoncError)
      throw new ConfigError(
        `${this.placeAt(jsoncError.offset)}: the file ${jsoncError.limit}. Remove that part.`,
      );
    if (jsoncError) {
      const fix = SYNTAX_FIXES[printParseErrorCode(jsoncError.error)] ?? "Correct the value.";
      throw new ConfigError(`${this.placeAt(jsoncError.offset)}: this is not valid JSON. ${fix}`);
    }
    this.root = parseTree(this.text, [], JSONC);
    if (this.root) this.rejectAmbiguities(this.root);
    this.value = this.root ? getNodeValue(this.root) : {};
  }

  /** The `file:line` of a setting or, if the setting is missing, of its nearest parent. */
  place(at: JSONPath): string {
    const node = this.root && findNodeAtLocation(this.root, [...at]);
    if (!node && at.length > 0) return this.place(at.slice(0, -1));
    return this.placeAt((node?.parent?.type === "property" ? node.parent : node)?.offset ?? 0);
  }

  error(at: JSONPath, problem: string): ConfigError {
    return new ConfigError(`${this.place(at)}: ${problem}`);
  }

  private placeAt(offset: number): string {
    return `${this.path}:${lineAt(this.text, offset)}`;
  }

  /** Rejects what the parser would silently misread: broken UTF-8, `__proto__` and duplicate keys. */
  private rejectAmbiguities(node: Node): void {
    if (typeof node.value === "string" && /[\0\uFFFD]/.test(node.value)) {
      throw new ConfigError(`${this.placeAt(node.offset)}: this text is not UTF-8. Save the file as UTF-8.`);
    }
    const keys = new Set<string>();
    for (const child of node.children ?? []) {
      this.rejectAmbiguities(child);
      if (child.type !== "property") continue;
      const key = String(child.children?.[0]?.value);
      if (key === "__proto__") {
        throw new ConfigError(`${this.placeAt(child.offset)}: "__proto__" cannot be a key. Rename it.`);
      }
      if (keys.has(key)) {
        throw new ConfigError(
          `${this.placeAt(child.offset)}: the key ${quoteName(key)} appears twice. Keep one of them.`,
        );
      }
      keys.add(key);
    }
  }
}
