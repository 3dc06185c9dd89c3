import { join } from 'node:path'

/** Tests never use the developer's installed networks: this directory does not exist. */
export const TEST_ENVIRONMENT = { FACESPACE_MODELS_DIR: join(import.meta.dirname, 'no-networks') }
