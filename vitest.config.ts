import { availableParallelism } from "node:os";
import { defaultExclude, defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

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

/** Fewer garbage collections, and no helper threads for them, since the workers already fill the cores. */
const GC_FLAGS = ["--min-semi-space-size=32", "--max-semi-space-size=64", "--single-threaded-gc"];

/** The long files are in test/. One that started late would leave the other workers idle at the end. */
class LongFilesFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ project: { config }, moduleId }) => {
      if (config.isolate) return 0;
      return moduleId.startsWith(`${config.root}/test/`) ? 1 : 2;
    };
    return (await super.sort(files)).sort((one, other) => rank(one) - rank(other));
  }
}

/** The configuration for the tests in `folders` (a glob), without those that match `exclude`. */
export function testsIn(folders, { exclude, env = {}, extraWorkers }) {
  const project = (name, isolate, pattern, others = []) => ({
    plugins,
    test: {
      name,
      isolate,
      include: [`${folders}/${pattern}`],
      exclude: [...defaultExclude, exclude, ...others],
      env,
      execArgv: GC_FLAGS,
      setupFiles,
      testTimeout: 60_000,
      hookTimeout: 60_000,
      expect: { poll: { timeout: 20_000 } },
    },
  });
  return defineConfig({
    test: {
      // Tests wait for timers and other processes, so one worker would not keep a core busy.
      maxWorkers: Math.min(availableParallelism() + extraWorkers, 16),
      sequence: { sequencer: LongFilesFirst },
      // Without isolation, a worker loads and compiles the source once, and not once for each test file.
      projects: [project("shared", false, "**/*.test.ts", [MOCKED]), project("mocked", true, MOCKED)],
    },
  });
}

export default testsIn("{src,sandbox,test}", { exclude: "test/lab/**", extraWorkers: 3 });
