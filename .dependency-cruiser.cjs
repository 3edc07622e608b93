const only = (name, folder, allowed) => ({
  name,
  severity: "error",
  from: { path: `^src/${folder}/` },
  to: { path: "^(src|sandbox)/", pathNot: `^src/(${[folder, ...allowed].join("|")})` },
});

const CONTRACT = ["core/", "catalog/", "redact/", "upstream/", "config/(types|variables|paths|literals)"];

module.exports = {
  forbidden: [
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
    { name: "no-unresolved", severity: "error", from: {}, to: { couldNotResolve: true } },
    only("core-stands-alone", "core", []),
    only("redactor-stands-alone", "redact", ["core/"]),
    only("config-knows-no-provider", "config", ["core/"]),
    only("store-stands-alone", "store", ["core/"]),
    only("upstream-knows-no-provider", "upstream", ["core/", "redact/", "config/types"]),
    only("catalog-knows-no-provider", "catalog", CONTRACT),
    only("estate-uses-the-common-form", "estate", CONTRACT),
    only("engine-knows-no-provider", "engine", [...CONTRACT, "config/", "estate/", "store/"]),
    only("tools-know-no-provider", "tools", [
      ...CONTRACT,
      "engine/",
      "estate/",
      "stack/",
      "store/(change|journal)",
    ]),
    only("stack-operations-import-no-provider", "stack", [...CONTRACT, "engine/", "estate/"]),
    only("bridge-set-up-knows-no-way-in", "bridge", [...CONTRACT, "config/", "engine/", "providers/mcp/"]),
    only("set-up-knows-no-way-in", "setup", [...CONTRACT, "config/", "engine/"]),
    only("profiles-leave-our-tools-alone", "profiles", [
      ...CONTRACT,
      "config/",
      "engine/",
      "providers/",
      "gateway/(body|listen|refusal|settings)",
      "mcp/stdio",
      "store/keys",
    ]),
    only("pages-share-only-plain-values", "dashboard/web", ["core/", "dashboard/contract"]),
    {
      name: "profiles-load-on-request",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/profiles/[^/]+/" },
      to: { path: "^src/profiles/[^/]+/", dynamic: false },
    },
    {
      name: "providers-use-the-contract-only",
      severity: "error",
      from: { path: "^src/providers/([^/]+)/" },
      to: { path: "^(src|sandbox)/", pathNot: `^src/(providers/$1/|${CONTRACT.join("|")})` },
    },
    {
      name: "providers-use-the-upstream-client",
      severity: "error",
      from: { path: "^src/providers/" },
      to: { dependencyTypes: ["core"], path: "^(node:)?(https?|tls|child_process)$" },
    },
    {
      name: "simulators-are-independent",
      severity: "error",
      from: { path: "^sandbox/" },
      to: { path: "^src/" },
    },
    {
      name: "only-the-demo-simulates",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/cli/demo" },
      to: { path: "^sandbox/" },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: "\\.test\\.ts$" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
