import { availableParallelism } from "node:os";
import { defaultExclude, defineConfig } from "vitest/config";

// As the build does.
export const plugins = [
  {
    name: "markdown-as-text",
    transform: (text, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(text)}` : null),
  },
];

export const setupFiles = ["test/support/setup.ts"];

/** The name of a test file that calls `vi.mock`. Such a file gets its own process, since a mock would outlive it. */
const MOCKED = "**/*.mocked.test.ts";

const project = ({ exclude = [], ...settings }) => ({
  plugins,
  test: {
    setupFiles,
    exclude: [...defaultExclude, "test/lab/**", ...exclude],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    ...settings,
  },
});

export default defineConfig({
  test: {
    // Tests wait for disks, timers and other processes, so one worker would not keep a core busy.
    maxWorkers: availableParallelism() + 2,
    projects: [
      // Without isolation, a worker loads and compiles the source once, and not once for each test file.
      project({
        name: "shared",
        include: ["{src,sandbox,test}/**/*.test.ts"],
        exclude: [MOCKED],
        isolate: false,
      }),
      project({ name: "mocked", include: [`{src,sandbox,test}/${MOCKED}`] }),
    ],
  },
});
