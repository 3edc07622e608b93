import { styleText } from "node:util";

export type Style = Parameters<typeof styleText>[0];

/** Whether a person can be shown a prompt and answer it. */
export function hasTerminal(): boolean {
  return process.stdin.isTTY === true && process.stdout.isTTY === true;
}

export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** Escapes control and bidirectional characters, so that text from a provider cannot control the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    if (character === "\n") return "\\n";
    if (character === "\t") return " ";
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** JSON escapes most control characters itself. `printable` escapes the rest, which keeps the JSON valid. */
export function printJson(value: unknown, indent?: number): void {
  console.log(JSON.stringify(value, null, indent).split("\n").map(printable).join("\n"));
}

export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
