import { defineConfig } from 'vitest/config'
import { TEST_ENVIRONMENT } from '../support/environment.ts'

/** Separate from `npm test`, because it needs the registry. */
export default defineConfig({
  test: {
    include: ['test/install/*.check.ts'],
    // The two installs are independent, and each uses one core.
    maxWorkers: 2,
    env: TEST_ENVIRONMENT,
    reporters: 'verbose',
    testTimeout: 300_000,
    hookTimeout: 900_000,
  },
})
