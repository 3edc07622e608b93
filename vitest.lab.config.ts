import { defineConfig } from "vitest/config";
import { plugins, setupFiles } from "./vitest.config.ts";

// For `npm run test:lab`, which makes the namespaces that this runs in.
export default defineConfig(({ mode }) => ({
  plugins,
  test: {
    include: [mode === "bench" ? "bench/*.lab.ts" : "test/{lab,scenarios}/**/*.test.ts"],
    globalSetup: ["test/lab/runner/global-setup.ts"],
    setupFiles: [...setupFiles, "test/lab/runner/file-setup.ts"],
    // All tests share one engine and one proxy.
    fileParallelism: false,
    maxConcurrency: 1,
    testTimeout: 180_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
  },
}));
