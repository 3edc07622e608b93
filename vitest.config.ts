import { availableParallelism } from "node:os";
import { defaultExclude, defineConfig } from "vitest/config";

export default defineConfig({
  // As the build does.
  plugins: [
    {
      name: "markdown-as-text",
      transform: (text, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(text)}` : null),
    },
  ],
  test: {
    include: ["{src,sandbox,test}/**/*.test.ts"],
    exclude: [...defaultExclude, "test/lab/**"],
    setupFiles: ["test/support/setup.ts"],
    // Much of a test is waiting, so two cores keep two workers busy. Vitest would start one.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
