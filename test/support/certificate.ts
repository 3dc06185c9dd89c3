import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createTempDirectory } from './files.ts'

/** Creates a self-signed certificate for doors.example.org and 127.0.0.1. */
export function createCertificate() {
  const cwd = createTempDirectory({})
  const command =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=doors -keyout key -out cert ' +
    '-addext subjectAltName=DNS:doors.example.org,IP:127.0.0.1'
  execFileSync('openssl', command.split(' '), { cwd, stdio: 'ignore' })
  return { cert: readFileSync(join(cwd, 'cert')), key: readFileSync(join(cwd, 'key')) }
}
