import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { NOTICES_FILE, renderNotices } from "../scripts/notices/notices.mjs";
import { scratchHome } from "./support/home.ts";

const titlesOf = (notices) => [...notices.matchAll(/^={80}\n(.*)/gm)].map(([, title]) => title);

function npmPackage(name, { license = "MIT", code = "", text = `Copyright of ${name}`, files = {} } = {}) {
  const all = {
    "package.json": JSON.stringify({ name, version: "1.0.0", license, type: "module", sideEffects: false }),
    "index.js": `${code}\nexport default ${JSON.stringify(name)};`,
    ...(text && { LICENSE: text }),
    ...files,
  };
  return Object.fromEntries(
    Object.entries(all).map(([file, body]) => [`node_modules/${name}/${file}`, body]),
  );
}

/** Bundles a project that uses the package `used`, and returns its notices. */
async function noticesOf(files, locked = {}) {
  const { home } = scratchHome({
    "main.js": 'import used from "used"; console.log(used);',
    "package-lock.json": JSON.stringify({ packages: { "": {}, ...locked } }),
    ...files,
  });
  const options = { entryPoints: ["main.js"], bundle: true, write: false, metafile: true };
  const { metafile } = await build({ ...options, absWorkingDir: home });
  return renderNotices([metafile], home);
}

describe("the notices", () => {
  test("list what is bundled or installed for users, and nothing else", async () => {
    const notices = await noticesOf(
      {
        ...npmPackage("used", { code: 'import "@a/unused";', files: { NOTICE: "Made by Example" } }),
        ...npmPackage("@a/unused", { license: "GPL-3.0-only" }),
        ...npmPackage("@a/runtime", { license: "ISC" }),
      },
      {
        "node_modules/@a/unused": { dev: true },
        "node_modules/@a/runtime": {},
        "node_modules/binary": { version: "2.0.0", license: "MIT", optional: true },
      },
    );
    expect(titlesOf(notices)).toEqual(["@a/runtime 1.0.0 (ISC)", "binary 2.0.0 (MIT)", "used 1.0.0 (MIT)"]);
    expect(notices).toContain("(ISC)\n\nCopyright of @a/runtime\n");
    expect(notices).toContain("(MIT)\n\nCopyright of used\n\nMade by Example\n");
  });

  const INLINED = "../node_modules/.pnpm/@a+inner@3.0.0/node_modules/@a/inner/index.js";
  test.each([
    ["an esbuild comment", { code: `// ${INLINED}` }],
    ["a Rolldown comment", { code: `//#region ${INLINED}` }],
    ["a source map", { files: { "index.js.map": JSON.stringify({ sources: ["../src/a.ts", INLINED] }) } }],
  ])("find an inlined package by %s", async (_, used) => {
    const notices = await noticesOf({ ...npmPackage("used", used), ...npmPackage("@a/inner") });
    expect(notices).toContain("@a/inner, inlined in used 1.0.0 (MIT)\n\nCopyright of @a/inner\n");
  });

  const inlining = npmPackage("used", { code: `// ${INLINED}` });
  test.each([
    ["Licence not allowed: used 1.0.0 (GPL-3.0-only)", npmPackage("used", { license: "GPL-3.0-only" })],
    ["Licence not allowed: used 1.0.0 (no licence)", npmPackage("used", { license: null })],
    [
      "Licence not allowed: @a/inner, inlined in used 1.0.0 (MPL-2.0)",
      { ...inlining, ...npmPackage("@a/inner", { license: "MPL-2.0" }) },
    ],
    [
      "Licence not allowed: binary 2.0.0 (SSPL-1.0)",
      npmPackage("used"),
      { "node_modules/binary": { version: "2.0.0", license: "SSPL-1.0", optional: true } },
    ],
    ["used 1.0.0 has no licence file", npmPackage("used", { text: "" })],
    ["Add @a/inner to devDependencies", inlining],
  ])("fail with: %s", async (message, files, locked = {}) => {
    await expect(noticesOf(files, locked)).rejects.toThrow(message);
  });
});

test("the build's notices cover the server, the masking rules, the dashboard and the SQLite driver", () => {
  const notices = readFileSync(NOTICES_FILE, "utf8");
  const names = titlesOf(notices).map((title) => title.split(/[ ,]/)[0]);
  const inlined = ["lodash.uniq", "css-select", "content-type"];
  const direct = ["zod", "@secretlint/secretlint-rule-preset-recommend", "preact", "libsql"];
  expect(names).toEqual(expect.arrayContaining([...direct, ...inlined]));
  expect(names).not.toContain("vitest");
  expect(notices).toContain(readFileSync("scripts/notices/licences/pgpass.txt", "utf8").trimEnd());
});
