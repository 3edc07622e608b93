import { chmod, rm } from "node:fs/promises";
import { build } from "esbuild";

await rm("dist", { recursive: true, force: true });
await build({
  entryPoints: { stackhand: "src/main.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  // Providers, the journal and the CLI are separate chunks, which a start of the server never parses.
  splitting: true,
  minify: true,
  format: "esm",
  platform: "node",
  target: "node20.20",
  // jsonc-parser's `main` is a UMD file that cannot be bundled.
  mainFields: ["module", "main"],
  alias: { "@modelcontextprotocol/server/_shims": "./src/mcp/sdk-runtime.ts" },
  loader: { ".md": "text" },
  // write-file-atomic seeds its temporary names with it.
  define: { __filename: "import.meta.url" },
  // pg asks for its optional native twin only when told to.
  external: ["libsql", "pg-native"],
  banner: {
    js: 'import{createRequire as makeRequire}from"node:module";const require=makeRequire(import.meta.url);',
  },
  logLevel: "warning",
});
await chmod("dist/stackhand.js", 0o755);
