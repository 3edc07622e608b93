import { chmod, rm, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { build } from "esbuild";
import { tsImport } from "tsx/esm/api";
import { NOTICES_FILE, renderNotices } from "./notices/notices.mjs";

/** The modules that the stdio server needs at its start, with their imports. Most commands need them too. */
const START_MODULES = ["open", "tools/listing", "core/depth", "core/media", "core/version"];

/**
 * esbuild makes a chunk for each set of lazy parts that share a module, and every chunk slows the start.
 * If each lazy part also imports `START_MODULES`, they land in one chunk. The MCP SDK stays out of it, so that a
 * command that serves no MCP does not load it.
 */
const oneStartChunk = {
  name: "one-start-chunk",
  setup({ onResolve, onLoad }) {
    const startImports = START_MODULES.map((name) => `import "./src/${name}.ts";`).join("");
    onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path, resolveDir }) =>
      kind === "dynamic-import" ? { path: resolve(resolveDir, path), namespace: "lazy" } : undefined,
    );
    onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `${startImports} export * from ${JSON.stringify(path)};`,
      resolveDir: ".",
    }));
  },
};

/** Computes the tool definitions at build time, so that listing the tools loads no handler. */
const inlinedToolDefinitions = {
  name: "inlined-tool-definitions",
  setup({ onLoad }) {
    onLoad({ filter: /tools.definitions\.ts$/ }, async () => {
      const values = Object.entries(await tsImport("../src/tools/definitions.ts", import.meta.url));
      const lines = values.map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
      return { contents: lines.join("\n") };
    });
  },
};

/** `import` of a Node module also loads its lazy parts, such as Web Crypto. `require` does not, and so starts faster. */
const requiredBuiltins = {
  name: "required-builtins",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ kind, path }) =>
      kind === "import-statement" ? { path, namespace: "builtin" } : undefined,
    );
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};

/**
 * Start-up needs no masking rules. Masking is synchronous, so the rules are a CommonJS file that is required on first
 * use.
 */
const lazyPatterns = {
  name: "lazy-patterns",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\.\/patterns\.cjs$/ }, () => ({ external: true }));
    onLoad({ filter: /redact.patterns\.ts$/ }, () => ({
      contents: `let rules;
        const lazy = (name) => (text) => (rules ??= require("./patterns.cjs"))[name](text);
        export const maskPatterns = lazy("maskPatterns"), findSecrets = lazy("findSecrets");`,
    }));
  },
};

const program = {
  entryPoints: { stackhand: "src/main.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  // Providers, the journal and the CLI are separate chunks, which a start of the server never parses.
  splitting: true,
  plugins: [oneStartChunk, inlinedToolDefinitions, requiredBuiltins, lazyPatterns],
  format: "esm",
  platform: "node",
  target: "node20.20",
  // jsonc-parser's `main` is a UMD file that cannot be bundled.
  mainFields: ["module", "main"],
  alias: {
    "@modelcontextprotocol/server/_shims": "./src/mcp/sdk-runtime.ts",
    "@modelcontextprotocol/client/_shims": "./src/transport/mcp/sdk-runtime.ts",
  },
  loader: { ".md": "text" },
  // write-file-atomic derives its temporary file names from `__filename`.
  define: { __filename: "import.meta.url" },
  // libsql is native. pg loads the optional pg-native only on request.
  external: ["libsql", "pg-native"],
  banner: {
    js: 'import{createRequire as makeRequire}from"node:module";const require=makeRequire(import.meta.url);',
  },
};

const maskingRules = {
  entryPoints: ["src/redact/patterns.ts"],
  outfile: "dist/chunks/patterns.cjs",
  platform: "node",
  target: "node20.20",
};

const dashboard = {
  entryPoints: ["app.tsx", "index.html", "icon.svg"].map((name) => `src/dashboard/web/${name}`),
  outdir: "dist/dashboard",
  format: "esm",
  target: ["chrome123", "firefox121", "safari17.5"],
  loader: { ".html": "copy", ".svg": "copy" },
};

await rm("dist", { recursive: true, force: true });
const metafiles = await Promise.all(
  [program, maskingRules, dashboard].map(async (options) => {
    const { metafile } = await build({
      ...options,
      bundle: true,
      minify: true,
      metafile: true,
      logLevel: "warning",
    });
    return metafile;
  }),
);
await writeFile(NOTICES_FILE, renderNotices(metafiles, "."));
await chmod("dist/stackhand.js", 0o755);
