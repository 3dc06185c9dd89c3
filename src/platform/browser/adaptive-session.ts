/**
 * Chooses a back end by measurement. A GPU wins on large networks, but loses on small ones to the cost of dispatch and
 * readback, and where the boundary lies depends on the device.
 */
import type { InferenceSession } from '../../face/index.ts'
import type { ReleasableSession } from './onnx-session.ts'

type Outputs = Map<string, Float32Array>

/** The time spent on one input shape before the GPU is tried. Below it, the download and shader compilation cost more than they save. */
const TRIAL_AFTER_MS = 1000
const TRIAL_RUNS = 5
/** The GPU must take at most this fraction of the CPU's time. */
const MAX_TIME_RATIO = 0.8
/** The largest difference between the back ends' outputs, relative to the largest output value. */
const MAX_RELATIVE_ERROR = 1e-3

interface ShapeState {
  session: InferenceSession
  totalMs: number
  minMs: number
  isTrialStarted: boolean
}

function areOutputsClose(expected: Outputs, actual: Outputs): boolean {
  return expected.entries().every(([name, values]) => {
    const tolerance = MAX_RELATIVE_ERROR * values.reduce((max, value) => Math.max(max, Math.abs(value)), 1)
    const others = actual.get(name)
    return (
      others?.length === values.length && values.every((value, i) => Math.abs(value - others[i]) <= tolerance)
    )
  })
}

/**
 * Runs on `cpuSession`, and moves each input shape in sustained use to the session from `openGpuSession` if that gives
 * the same outputs in less time. The trial runs in the background, and any GPU failure leaves the work on the CPU.
 */
export function createAdaptiveSession(
  cpuSession: InferenceSession,
  openGpuSession: () => Promise<ReleasableSession>,
  getTimeMs: () => number = () => performance.now(),
): InferenceSession {
  const statesByShape: Map<string, ShapeState> = new Map()

  async function runTrial(
    state: ShapeState,
    input: Float32Array,
    shape: readonly number[],
    expected: Outputs,
  ): Promise<void> {
    const gpuSession = await openGpuSession()
    try {
      // The first run compiles the shaders.
      if (!areOutputsClose(expected, await gpuSession.run(input, shape))) return
      for (let runCount = 0; runCount < TRIAL_RUNS && state.session === cpuSession; runCount++) {
        const start = getTimeMs()
        await gpuSession.run(input, shape)
        if (getTimeMs() - start <= MAX_TIME_RATIO * state.minMs) state.session = gpuSession
      }
    } finally {
      if (state.session !== gpuSession) await gpuSession.release()
    }
  }

  return {
    inputShape: cpuSession.inputShape,
    async run(input, shape) {
      const state = statesByShape.getOrInsertComputed(shape.join(), () => ({
        session: cpuSession,
        totalMs: 0,
        minMs: Infinity,
        isTrialStarted: false,
      }))
      if (state.session !== cpuSession) {
        // The device can be lost at any time.
        return state.session.run(input, shape).catch(() => (state.session = cpuSession).run(input, shape))
      }
      const start = getTimeMs()
      const outputs = await cpuSession.run(input, shape)
      state.minMs = Math.min(state.minMs, getTimeMs() - start)
      // The fastest run stands for every run, because the others include time in the queue.
      state.totalMs += state.minMs
      if (state.totalMs >= TRIAL_AFTER_MS && !state.isTrialStarted) {
        state.isTrialStarted = true
        runTrial(state, input.slice(), shape, structuredClone(outputs)).catch(() => undefined)
      }
      return outputs
    },
  }
}
