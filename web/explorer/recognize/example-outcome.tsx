import type { VNode } from 'preact'
import { Button } from '../../shared/button.tsx'
import { Notice } from '../../shared/status.tsx'
import type { ExampleOutcome } from '../jobs/recognize.ts'

const EXAMPLE_NOUNS = {
  enrolled: 'held-out pictures of enrolled people',
  stranger: 'pictures of this stranger',
}

/** Says whether the verdict on a held-out example is right, and how often the method is. */
export function ExampleNotice({ outcome, onNext }: { outcome: ExampleOutcome; onNext: () => void }): VNode {
  const { kind, label, isCorrect, correctCount, exampleCount } = outcome
  const expected = kind === 'enrolled' ? `Known: ${label}` : 'Unknown'
  return (
    <Notice tone={isCorrect ? 'good' : 'warning'}>
      <div class="row spread">
        <span>
          {isCorrect
            ? 'This verdict is right.'
            : `The method erred here: the right verdict is “${expected}”.`}{' '}
          It is right on {correctCount} of {exampleCount} {EXAMPLE_NOUNS[kind]}.
        </span>
        {exampleCount > 1 && <Button onClick={onNext}>Next example</Button>}
      </div>
    </Notice>
  )
}
