import type { Finder } from "./search.ts";

/** An ANSI colour code, raw or escaped. */
const COLOUR = new RegExp(String.raw`(?:${"\u001b"}|\\u001[bB]|\\x1[bB]|\\033)\[[\d;]{0,40}m`, "g");

/** Loggers put colour codes between a name and its value. `find` gets the text without them. */
export function ignoringColours(find: Finder): Finder {
  return (text) => {
    const plain = text.replace(COLOUR, "");
    if (plain === text) return find(text);
    const origins = new Uint32Array(plain.length);
    let [from, to] = [0, 0];
    for (const code of text.matchAll(COLOUR)) {
      while (from < code.index) origins[to++] = from++;
      from += code[0].length;
    }
    while (to < plain.length) origins[to++] = from++;
    return find(plain).map(({ start, end }) => ({
      start: origins[start] ?? 0,
      end: (origins[end - 1] ?? 0) + 1,
    }));
  };
}
