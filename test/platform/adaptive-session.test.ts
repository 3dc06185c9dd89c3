import { expect, it } from 'vitest'
import { createAdaptiveSession } from '../../src/platform/browser/adaptive-session.ts'

/** Runs two simulated back ends on a simulated clock. The CPU takes 100 ms, and outputs 1. */
async function simulateRuns({ runCount = 30, gpuMs = 10, gpuValue = 1.0001, gpuRunLimit = Infinity }) {
  const state = { timeMs: 0, openCount: 0, releaseCount: 0, lastValue: 0 }
  const createSession = (durationMs, value, runLimit) => ({
    inputShape: [1],
    async run() {
      if (runLimit-- <= 0) throw new Error('The device is lost.')
      state.timeMs += durationMs
      return new Map([['output', Float64Array.of(value)]])
    },
    release: async () => void state.releaseCount++,
  })
  const openGpuSession = async () => (state.openCount++, createSession(gpuMs, gpuValue, gpuRunLimit))
  const session = createAdaptiveSession(createSession(100, 1, Infinity), openGpuSession, () => state.timeMs)
  for (let i = 0; i < runCount; i++) {
    state.lastValue = (await session.run(new Float32Array(1), [1])).get('output')[0]
    await new Promise(setImmediate)
  }
  return state
}

it.each([
  ['moves to a faster GPU', {}, { lastValue: 1.0001, openCount: 1, releaseCount: 0 }],
  ['does not load the GPU for a few runs', { runCount: 5 }, { lastValue: 1, openCount: 0 }],
  ['releases a slower GPU', { gpuMs: 90 }, { lastValue: 1, openCount: 1, releaseCount: 1 }],
  ['releases a GPU with other outputs', { gpuValue: 1.1 }, { lastValue: 1, releaseCount: 1 }],
  ['releases a GPU that outputs NaN', { gpuValue: NaN }, { lastValue: 1, releaseCount: 1 }],
  ['stays on the CPU if the trial fails', { gpuRunLimit: 0 }, { lastValue: 1, releaseCount: 1 }],
  ['returns to the CPU when the device is lost', { gpuRunLimit: 5 }, { lastValue: 1, openCount: 1 }],
])('%s', async (_, options, expected) => {
  expect(await simulateRuns(options)).toMatchObject(expected)
})
