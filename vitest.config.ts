import { globSync, readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join, relative } from 'node:path'
import { configDefaults, defineConfig } from 'vitest/config'
import { resolveIndexImports } from './scripts/resolve-index-imports.ts'
import { TEST_ENVIRONMENT } from './test/support/environment.ts'

const SOURCE_FILE = /^(src|web)\b.*\.tsx?$/
const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 }

/** A file is rerun on PostgreSQL if it calls one of the helpers that choose the database by project. */
const DATABASE_HELPERS = /\b(createTestSite|createTestDoor|startTestServer)\(|inject\('postgres'\)/
const postgresFiles = globSync('test/{access-control,database,fixtures,server}/**/*.test.ts', {
  cwd: import.meta.dirname,
  // These test SQLite's files, or HTTP features that read no site data.
  exclude: ['test/access-control/{storage,controller-restore}.test.ts', 'test/server/tls.test.ts'],
}).filter((path) => DATABASE_HELPERS.test(readFileSync(join(import.meta.dirname, path), 'utf8')))

const resolveSourceImports = (code: string, path: string): string | undefined =>
  SOURCE_FILE.test(relative(import.meta.dirname, path)) ? resolveIndexImports(code, path) : undefined

export default defineConfig({
  plugins: [
    {
      name: 'resolve-index-imports',
      enforce: 'pre',
      // The result also depends on the index files, so a cached one is stale after an export moves.
      configureVitest: ({ defineCacheKeyGenerator }) =>
        defineCacheKeyGenerator(({ id, sourceCode }) => resolveSourceImports(sourceCode, id)),
      transform(source, path) {
        const code = resolveSourceImports(source, path)
        return code === undefined ? null : { code, map: null }
      },
    },
  ],
  test: {
    env: TEST_ENVIRONMENT,
    // The default leaves one core idle.
    maxWorkers: availableParallelism(),
    projects: [
      {
        extends: true,
        test: {
          ...timeouts,
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: [...configDefaults.exclude, 'test/access-control/postgres/**', 'test/web/**'],
        },
      },
      {
        extends: true,
        test: {
          ...timeouts,
          name: 'web',
          include: ['test/web/**/*.test.ts'],
          globalSetup: 'test/support/chromium-global-setup.ts',
        },
      },
      {
        extends: true,
        test: {
          ...timeouts,
          name: 'postgres',
          include: ['test/access-control/postgres/*.test.ts', ...postgresFiles],
          globalSetup: 'test/support/postgres-global-setup.ts',
          setupFiles: 'test/support/postgres-skip.ts',
        },
      },
    ],
  },
})
