import { testsIn } from "./vitest.config.ts";

// For `npm run test:unit`: the tests in src/, except the providers'. Cases that need the build, Caddy or PostgreSQL skip.
export default testsIn("src", {
  exclude: "src/providers/**",
  env: { STACKHAND_TEST_UNIT: "1" },
  // Each worker compiles the source again, which a short run does not earn back.
  extraWorkers: 1,
});
