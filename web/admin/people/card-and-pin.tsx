import type { VNode } from 'preact'
import type { Person } from '../../../src/access-control/index.ts'
import { PinFields } from '../../shared/pin-fields.tsx'
import { Notice } from '../../shared/status.tsx'
import { FormDialogButton, getConfirmedSecret, getFormText } from '../forms.tsx'
import { Card } from '../layout.tsx'
import { sendChange } from '../use-query.ts'
import { CardField } from './card-field.tsx'
import type { PersonProps } from './person-fields.tsx'

const CARD_HINT = 'Hold the card to a USB reader, or type its number.'

function CardRow({ person, path, card }: PersonProps & { card: Person['cards'][number] }): VNode {
  const { id, ending, isPrimary } = card
  const isOnlyCard = person.cards.length === 1
  return (
    <div class="row spread">
      <p>
        {ending ? (
          <>
            Card ending in <code>{ending}</code>
          </>
        ) : (
          'A card is set'
        )}
        {!isPrimary && <span class="muted"> (additional)</span>}
      </p>
      <div class="row">
        <FormDialogButton
          kind="quiet"
          button="Remove"
          label={isOnlyCard ? 'Remove the card' : `Remove the card ending in ${ending}`}
          action="Remove"
          destructive
          onSubmit={() => sendChange('DELETE', `${path}/cards/${id}`)}
        >
          <p>
            This card stops working at once. No roster brings it back, and only an administrator can issue it
            again.
          </p>
        </FormDialogButton>
        {isPrimary && (
          <FormDialogButton
            button="Replace the card"
            action="Save the card"
            onSubmit={(form) => sendChange('PUT', `${path}/card`, { card: getFormText(form, 'card') })}
          >
            <CardField hint={`${CARD_HINT} The old card is withdrawn.`} />
          </FormDialogButton>
        )}
      </div>
    </div>
  )
}

export function CardAndPin({ person, path }: PersonProps): VNode {
  const hasCard = person.cards.length > 0
  const isEnrolled = person.enrolment === 'active'
  const addCardButton = (
    <FormDialogButton
      button={hasCard ? 'Add a card' : 'Set a card'}
      action="Save the card"
      onSubmit={(form) => sendChange('POST', `${path}/cards`, { card: getFormText(form, 'card') })}
    >
      <CardField hint={hasCard ? `${CARD_HINT} Their other cards keep working.` : CARD_HINT} />
    </FormDialogButton>
  )
  return (
    <Card title="Card and PIN" actions={hasCard && addCardButton}>
      {!isEnrolled && !(hasCard && person.hasPin) && (
        <Notice tone="warning">
          Without an enrolled face, they need both a card and a PIN.{' '}
          {hasCard
            ? 'Only card-only doors open until they have a PIN.'
            : `No door opens until they have ${person.hasPin ? 'a card' : 'them'}.`}
        </Notice>
      )}
      {isEnrolled && !hasCard && !person.hasPin && (
        <Notice tone="warning">Until they have a card or a PIN, only face-only doors open for them.</Notice>
      )}
      {person.cards.map((card) => (
        <CardRow key={card.id} person={person} path={path} card={card} />
      ))}
      {!hasCard && (
        <div class="row spread">
          <p>No card</p>
          {addCardButton}
        </div>
      )}
      <div class="row spread">
        <p>{person.hasPin ? 'A PIN is set' : 'No PIN'}</p>

        <div class="row">
          {person.hasPin && (
            <FormDialogButton
              kind="quiet"
              button="Remove"
              label="Remove the PIN"
              action="Remove"
              destructive
              onSubmit={() => sendChange('DELETE', `${path}/pin`)}
            >
              <p>{person.name}’s PIN stops working at once.</p>
            </FormDialogButton>
          )}
          <FormDialogButton
            button={person.hasPin ? 'Change the PIN' : 'Set a PIN'}
            action="Save the PIN"
            onSubmit={(form) => sendChange('PUT', `${path}/pin`, { pin: getConfirmedSecret(form, 'pin') })}
          >
            <PinFields required hint="6 to 12 digits. Let them type it themselves." />
          </FormDialogButton>
        </div>
      </div>
    </Card>
  )
}
