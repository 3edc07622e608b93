import { describe, expect, test } from "vitest";
import { loadFromMemory } from "../../../../../test/support/caddyfile-editor.ts";
import { inlineImports } from "../proof/inline.ts";
import { flatten } from "./types.ts";

const linesOf = async (files) =>
  flatten((await loadFromMemory(files)).statements).map(({ tokens }) => tokens.map(({ text }) => text));

describe("tokens", () => {
  test.each([
    ["quotes", 'a "b \\"c\\" \\d" `e "f"` ""', [["a", 'b "c" \\d', 'e "f"', ""]]],
    ["comments", "a b#c # d\ne", [["a", "b#c"], ["e"]]],
    ["an escaped line break", "a \\\r\n b\nc", [["a", "b"], ["c"]]],
    ["a backslash in a comment, which joins lines", "a # C:\\x\nb\nc", [["a", "b"], ["c"]]],
    ["a variable with spaces", "a {$B:c d}e", [["a", "{$B:c d}e"]]],
    ["a heredoc", "a <<END\r\n\tb {\r\n\t\tc\r\n\tEND 200\nd", [["a", "b {\n\tc", "200"], ["d"]]],
    ["a no-break space, but no byte of a letter", "a\u00a0à…", [["a", "à…"]]],
    ["a BOM", "\ufeffa", [["a"]]],
  ])("reads %s", async (_, text, lines) => {
    expect(await linesOf(text)).toEqual(lines);
  });
});

describe("imports", () => {
  test("are relative to the file that has them, and a glob is sorted and skips dotfiles", async () => {
    const files = {
      Caddyfile: "import sites/*\nimport apps/*/Caddyfile",
      "sites/b": "b {\nimport ../common b\n}",
      "sites/a": "a {\n}",
      "sites/.a.swp": "{{",
      "apps/c/Caddyfile": "c {\n}",
      "apps/d/README": "d",
      common: "header {args.0} {args[1]}",
    };
    expect(await linesOf(files)).toEqual([["a"], ["b"], ["header", "b", "{args[1]}"], ["c"]]);
    expect((await loadFromMemory(files)).files.size).toBe(5);
  });

  test("keep an argument with spaces as one token, and map each line to its file", async () => {
    const caddyfile = await loadFromMemory({
      Caddyfile: '# Site\na {\nimport x "b c"\n}',
      x: "\n\nrespond {args.0}",
    });
    const { text, origins } = inlineImports(caddyfile);
    expect(text).toBe('a {\nrespond "b c"\n} \n');
    expect(origins.map(({ file, line }) => `${file}:${line}`)).toEqual([
      "/etc/caddy/Caddyfile:2",
      "/etc/caddy/x:3",
      "/etc/caddy/Caddyfile:4",
    ]);
  });
});

const doubling = (body) =>
  Array.from({ length: 40 }, (_, level) => `(s${level}) {\n${body(`s${level + 1}`)}\n}\n`).join("") +
  "(s40) {\n}\n";
const manyFiles = (count, content) => ({
  Caddyfile: "import x/*",
  ...Object.fromEntries(Array.from({ length: count }, (_, index) => [`x/${index}`, content])),
});

test.each([
  ["UTF-16", Buffer.from("\ufeffa.test", "utf16le"), "saved as UTF-16"],
  ["UTF-16 without a BOM", Buffer.from("a.test", "utf16le").swap16(), "saved as UTF-16"],
  ["CR alone", "a.test {\r}\r", "CR alone"],
  ["an open block", "\na.test {\n", "Caddyfile, line 2: this block is never closed"],
  ["a stray brace", "a.test\n}", 'line 2: this "}" closes no block'],
  ["an open quote", 'a.test\nrespond "hunter2\n', "line 2: the quote"],
  ["an open heredoc", "a.test\nrespond <<END\nhunter2", "line 2: the heredoc is never closed"],
  ["a variable that swallows lines", "# costs {$5\na.test {\n}", "line 1: a variable"],
  ["a missing file", "import nope", "there is no file /etc/caddy/nope"],
  ["a folder", { Caddyfile: "import x/*", "x/y/z": "" }, "cannot import the folder /etc/caddy/x/y/"],
  [
    "a cycle of files",
    { Caddyfile: "import a", a: "\nimport Caddyfile" },
    "/etc/caddy/a, line 2: /etc/caddy/Caddyfile imports itself",
  ],
  ["a cycle of snippets", "(a) {\nimport a\n}\nimport a", "(a) imports itself"],
  ["deep blocks", "a {\n".repeat(100_000), "nested over 50 deep"],
  [
    "snippets that double",
    `${doubling((next) => `import ${next}\nimport ${next}`)}import s0`,
    "600,000 tokens",
  ],
  [
    "arguments that double",
    `${doubling((next) => `import ${next} {args.0}{args.0}`)}import s0 x`,
    "over 1 MiB long",
  ],
  ["too many files", manyFiles(1001, ""), "over 1000 files"],
  ["too many bytes", manyFiles(5, "#".repeat(1_000_000)), "over 4 MiB"],
])("refuses %s", async (_, files, cause) => {
  const refusal = await loadFromMemory(files).catch((error) => error);
  expect(refusal).toMatchObject({ reason: "unsupported", message: expect.stringContaining(cause) });
  expect(refusal.message).not.toContain("hunter2");
});

test("says that the main file is missing", async () => {
  await expect(loadFromMemory({})).rejects.toMatchObject({ reason: "not_found" });
});

/** A parser that is quadratic in any of these would not finish within the test's timeout. */
test.each(["a ", "a\n", "{$", '"\n', "\\\n", "#\n", "<<", "a,\n", "{args."])(
  "reads 256 KiB of %j",
  async (piece) => {
    const bytes = Buffer.from(piece.repeat(2 ** 18 / piece.length / 2).repeat(2));
    const caddyfile = await loadFromMemory({ Caddyfile: "import x y", x: bytes });
    expect(caddyfile.files.get("/etc/caddy/x").bytes.equals(bytes)).toBe(true);
  },
);
