import { cropped } from './cropped.ts'
import { numbers } from './numbers.ts'

postMessage({ numbers: numbers(), cropped: cropped() })
