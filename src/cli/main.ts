#!/usr/bin/env node
import { runProgram } from './program.ts'
import { handleStreamErrors } from './standard-streams.ts'

handleStreamErrors()
await runProgram()
