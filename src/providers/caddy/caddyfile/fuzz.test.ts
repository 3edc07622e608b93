import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { caddyPrograms } from "../../../../test/support/caddy.ts";
import { loadFromMemory, useCaddyfileEditor } from "../../../../test/support/caddyfile-editor.ts";
import { Problem } from "../../../core/problem.ts";
import { objectsIn } from "../../../provider-kit/caddy/json.ts";
import { serversOf } from "../config/servers.ts";
import { directive, formatValue } from "./edits/directives.ts";
import { findSiteBody } from "./edits/find-site.ts";
import { addSiteBlock, removeSite } from "./edits/sites.ts";
import { insertDirectives, removeDirectives } from "./edits/statements.ts";
import { inlineImports } from "./proof/inline.ts";
import { BOM, tokenize } from "./syntax/lexer.ts";
import { childrenOf, flatten, nameOf } from "./syntax/types.ts";

const runs = (share) => ({
  seed: Number(process.env.STACKHAND_TEST_SEED ?? 1),
  numRuns: Math.ceil(Number(process.env.STACKHAND_TEST_RUNS ?? 1000) * share),
});

const WORDS = [
  "a",
  "b",
  "é",
  " ",
  " ",
  " ",
  "\t",
  "\r",
  "\u00a0",
  "\u2028",
  '"',
  "`",
  "\\",
  "#",
  ",",
  "{x}",
  "\\\n",
];
const HEREDOCS = ["<", "<<", "<<E\n", "\nE", "\n\tE", "E"];
const STRUCTURE = [
  "\n",
  "\r\n",
  " {\n",
  "\n}\n",
  "{",
  "}",
  "{$",
  "{$A:b c}",
  "(a)",
  "\nimport ",
  "*",
  "{args.0}",
  "{args[:]}",
  "{block}",
];

const soup = (pieces, maxLength = 30) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((parts) => parts.join(""));

const orProblem = (error) => {
  if (error instanceof Problem) return undefined;
  throw error;
};

const anyBytes = fc.oneof(
  soup([...WORDS, ...HEREDOCS, ...STRUCTURE]).map((text) => Buffer.from(text)),
  soup(
    ["a", " ", "\n", "(a) {\n", "a {\n", "\n}\n", "\nimport a", "\nimport b", " {args.0}", "\n{block}\n"],
    12,
  ).map((text) => Buffer.from(text)),
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
);

test("any bytes are read or refused with a Problem, and only space and comments lie between the tokens", async () => {
  const property = fc.asyncProperty(anyBytes, anyBytes, async (main, imported) => {
    const caddyfile = await loadFromMemory({ Caddyfile: main, b: imported }).catch(orProblem);
    for (const { path, text, bytes, statements } of caddyfile?.files.values() ?? []) {
      const tokens = flatten(statements)
        .flatMap(({ tokens, block }) => (block ? [...tokens, block.open, block.close] : tokens))
        .sort((a, b) => a.start - b.start);
      expect(tokens).toEqual(tokenize(path, text));
      let printed = text.startsWith(BOM) ? BOM : "";
      for (const { start, end } of [...tokens, { start: text.length, end: text.length }]) {
        const gap = text.slice(printed.length, start);
        expect(
          Buffer.from(gap, "latin1")
            .toString()
            .replace(/#[^\n]*/g, ""),
        ).toMatch(/^[\s\u0085\\]*$/);
        printed += gap + text.slice(start, end);
      }
      expect(Buffer.from(printed, "latin1")).toEqual(bytes);
    }
    if (caddyfile) expect(inlineImports(caddyfile).text).toMatch(/\n$/);
  });
  await fc.assert(property, runs(2));
});

const [SERVER] = serversOf({ apps: { http: { servers: { srv0: { listen: [":443"] } } } } });

const savedFile = fc
  .record({
    lines: fc.array(
      fc.constantFrom(
        "",
        "\t# caf\xe9",
        "\tencode gzip # x",
        '\trespond "a\n\nb"',
        "\thandle {\n\t\tabort\n\t}",
      ),
    ),
    start: fc.constantFrom("", BOM, "\n", "# Sites\n", "{\n\tdebug\n}\n"),
    end: fc.constantFrom("", "\n", "\n\n", " # end", "\n# end", "\n# end\n"),
    ending: fc.constantFrom("\n", "\r\n"),
    unit: fc.constantFrom("\t", "  ", "    "),
  })
  .map(({ lines, start, end, ending, unit }) => {
    const text = `${start}${["a.test {", ...lines, "}"].join("\n")}${end}`;
    return { ending, bytes: Buffer.from(text.replaceAll("\n", ending).replaceAll("\t", unit), "latin1") };
  });

test("adding a site or a directive keeps the line endings, and removing it gives the old bytes", async () => {
  const bytesOf = ({ files, path }) => files.get(path).bytes;
  const [old, added] = ["a.test", "new.test"].map((name) => ({ name, server: SERVER }));
  const property = fc.asyncProperty(
    savedFile,
    fc.constantFrom("first", undefined),
    async ({ bytes, ending }, place) => {
      const caddyfile = await loadFromMemory(bytes);
      const withSite = addSiteBlock(caddyfile, SERVER, directive(["new.test"], [directive(["abort"])]));
      expect(bytesOf(removeSite(withSite, added))).toEqual(bytes);

      const withLine = insertDirectives(
        caddyfile,
        findSiteBody(caddyfile, old),
        [directive(["log"], [])],
        place,
      );
      const lines = childrenOf(findSiteBody(withLine, old)).filter((line) => nameOf(line) === "log");
      expect(bytesOf(removeDirectives(withLine, lines))).toEqual(bytes);
      for (const edited of [withSite, withLine])
        expect(new Set(bytesOf(edited).toString().match(/\r?\n/g))).toEqual(new Set([ending]));
    },
  );
  await fc.assert(property, runs(0.5));
});

describe.each(caddyPrograms)("against Caddy $version", (program) => {
  const open = useCaddyfileEditor(program, { SECRET: "s3cret" });

  /** Returns a function that has Caddy echo the arguments of `path` lines. Undefined if Caddy rejects the text. */
  const openEcho = async () => {
    const { context } = await open("");
    return async (text) => {
      const request = {
        method: "POST",
        path: "/adapt",
        body: { type: "text/caddyfile", text },
        mutates: false,
      };
      const reply = await context().http.send({ ...request, accepts: ({ status }) => status === 400 });
      return reply.status === 200
        ? objectsIn(JSON.parse(reply.text).result).flatMap(({ fields }) => fields.path ?? [])
        : undefined;
    };
  };
  const siteWith = (paths) => `:80 {\n@m {\npath first ${paths}\n\n}\nabort @m\n}\n`;

  test("finds the same tokens, and sends text that means the same", async () => {
    const echo = await openEcho();
    const pieces = [...WORDS, "\npath c ", "\r\npath d ", ...(program.version === "2.6.2" ? [] : HEREDOCS)];
    let accepted = 0;
    const property = fc.asyncProperty(soup(pieces, 14), async (paths) => {
      const expected = await echo(siteWith(paths));
      const caddyfile = await loadFromMemory(siteWith(paths)).catch((error) => {
        // Caddy overlooks a missing last brace if the file ends with another one. No site could be added to such a file.
        fc.pre(!error.message.includes("this block is never closed"));
        return orProblem(error);
      });
      expect(caddyfile && (await echo(inlineImports(caddyfile).text))).toEqual(expected);
      if (!expected) return;
      accepted++;
      const lines = flatten(caddyfile.statements).filter((line) => nameOf(line) === "path");
      expect(lines.flatMap(({ tokens }) => tokens.slice(1).map(({ text }) => text))).toEqual(expected);
    });
    await fc.assert(property, runs(0.3));
    expect(accepted).toBeGreaterThan(runs(0.1).numRuns);
  });

  test("takes a written value as one token, unchanged", async () => {
    const echo = await openEcho();
    const harmless = [
      "a",
      " ",
      "#",
      "<<",
      "<<E",
      "import",
      "$",
      ",",
      "'",
      "\u00a0",
      "\u3000",
      "\ufeff",
      "😀",
      "*",
      "(a)",
    ];
    const hostile = [
      "\n",
      "\r",
      '"',
      "`",
      "\\",
      "{",
      "}",
      "{$SECRET}",
      "{env.SECRET}",
      "{file./etc/hostname}",
      "\u0085",
      "\ud800",
    ];
    const property = fc.asyncProperty(
      soup(harmless, 5),
      fc.constantFrom(...hostile),
      async (value, extra) => {
        expect(await echo(siteWith(`${formatValue(value)} last`))).toEqual(["first", value, "last"]);
        expect(() => formatValue(value + extra)).toThrow(Problem);
      },
    );
    await fc.assert(property, runs(0.1));
  });
});
