/** The layout and route table of the signed-in pages. */
import type { VNode } from 'preact'
import type { Permission } from '../../src/access-control/index.ts'
import { Button } from '../shared/button.tsx'
import { Header, type Link, Navigation } from '../shared/header.tsx'
import { ErrorNotice, Notice } from '../shared/status.tsx'
import { useAction } from '../shared/use-action.ts'
import { AlarmBanner } from './board/alarms.tsx'
import { BoardPage } from './board/board.tsx'
import { OfflineControllersNotice } from './controllers/offline-notice.tsx'
import { ControllersPage } from './controllers/page.tsx'
import { DoorGroupPage } from './doors/door-groups.tsx'
import { DoorPage } from './doors/door.tsx'
import { DoorsPage } from './doors/list.tsx'
import { formatTime } from './format.ts'
import { Page } from './layout.tsx'
import { LogPage } from './log/log.tsx'
import { GroupsPage } from './people/groups.tsx'
import { PeoplePageView } from './people/list.tsx'
import { PersonPage } from './people/person.tsx'
import { RosterPage } from './people/roster.tsx'
import { useSession } from './session.ts'
import { AccountsPage } from './site/accounts.tsx'
import { ApiKeysPage } from './site/api-keys.tsx'
import { OverviewPage } from './site/overview.tsx'
import { OwnAccountPage } from './site/password.tsx'
import { SettingsPage } from './site/settings.tsx'

interface Section {
  /** The text of its navigation link. Without it, the section has no link. */
  readonly text?: string
  /** Sections with the same parent share its link in the header, and are listed in a submenu. */
  readonly parent?: string
  readonly requires?: Permission
  render(id?: string): VNode
}

const SECTIONS = new Map<string, Section>([
  ['overview', { text: 'Overview', requires: 'audit:read', render: () => <OverviewPage /> }],
  [
    'people',
    {
      text: 'People',
      requires: 'people:read',
      render: (id) => (id ? <PersonPage id={id} /> : <PeoplePageView />),
    },
  ],
  ['import', { parent: 'people', requires: 'roster:import', render: () => <RosterPage /> }],
  ['groups', { text: 'Groups', parent: 'people', requires: 'groups:read', render: () => <GroupsPage /> }],
  ['board', { text: 'Board', requires: 'board:read', render: () => <BoardPage /> }],
  [
    'doors',
    { text: 'Doors', requires: 'doors:read', render: (id) => (id ? <DoorPage id={id} /> : <DoorsPage />) },
  ],
  [
    'door-groups',
    {
      parent: 'doors',
      requires: 'doors:read',
      render: (id) => (id ? <DoorGroupPage id={id} /> : <DoorsPage />),
    },
  ],
  [
    'controllers',
    { text: 'Controllers', parent: 'doors', requires: 'controllers:read', render: () => <ControllersPage /> },
  ],
  ['log', { text: 'Log', requires: 'audit:read', render: (id) => <LogPage personId={id} /> }],
  ['settings', { text: 'Settings', requires: 'settings:write', render: () => <SettingsPage /> }],
  [
    'accounts',
    { text: 'Accounts', parent: 'settings', requires: 'accounts:manage', render: () => <AccountsPage /> },
  ],
  [
    'api-keys',
    { text: 'API keys', parent: 'settings', requires: 'api-keys:manage', render: () => <ApiKeysPage /> },
  ],
  ['account', { render: () => <OwnAccountPage /> }],
])

const getMenuName = (section: string): string => SECTIONS.get(section)?.parent ?? section

/** The header has the first allowed section of each menu, and the submenu has all of the current menu's. */
function getMenuLinks(
  allowedSections: Map<string, Section>,
  current: string,
): { links: Link[]; submenuLinks: Link[] } {
  const linkedSections = [...allowedSections].flatMap(([name, { text }]) =>
    text ? { name, text, href: `#/${name}` } : [],
  )
  const menus = Map.groupBy(linkedSections, ({ name }) => getMenuName(name))
  const currentMenu = menus.get(getMenuName(current)) ?? []
  const hasSubmenu = currentMenu.length > 1 && currentMenu.some(({ name }) => name === current)
  return {
    links: [...menus.values()].map((menu) => ({ ...menu[0], current: menu === currentMenu })),
    submenuLinks: hasSubmenu ? currentMenu.map((link) => ({ ...link, current: link.name === current })) : [],
  }
}

export function Shell({
  section,
  id,
  isOffline,
  signOut,
}: {
  section?: string
  id?: string
  isOffline: boolean
  signOut: () => Promise<void>
}): VNode {
  const { account, can, lockdown, changesLostSince, timeZone } = useSession()
  const signOutAction = useAction()
  const allowedSections = new Map([...SECTIONS].filter(([, { requires }]) => !requires || can(requires)))
  const current = section ?? [...allowedSections.keys()][0]
  const { links, submenuLinks } = getMenuLinks(allowedSections, current)
  return (
    <>
      <Header home="#/" links={links}>
        <a class="button quiet" href="#/account" aria-label={`Your account, ${account.username}`}>
          {account.username}
        </a>
        <Button kind="quiet" busy={signOutAction.busy} onClick={() => signOutAction.run(signOut)}>
          Sign out
        </Button>
      </Header>
      <main class="page" tabIndex={-1} key={`${current}/${id}`}>
        <ErrorNotice message={signOutAction.error} />
        {isOffline && (
          <Notice tone="warning">The server is not answering, so this page may be out of date.</Notice>
        )}
        {can('board:read') && current !== 'board' && <AlarmBanner />}
        {lockdown && (
          <Notice tone="bad">
            <strong>The site is in lockdown.</strong> Every door refuses everyone.
            {changesLostSince !== undefined &&
              ` It was restored from a backup, so anyone erased or suspended after ${formatTime(changesLostSince, timeZone)} is back. An administrator must repeat the changes made since then, and end the lockdown.`}
          </Notice>
        )}
        {can('controllers:read') && current !== 'controllers' && <OfflineControllersNotice />}
        {!id && submenuLinks.length > 0 && (
          <Navigation label="Pages of this section" class="submenu" links={submenuLinks} />
        )}
        {allowedSections.get(current)?.render(id) ?? (
          <Page
            title="No such page"
            description="The address is wrong, or your role may not use this page."
            back={{ href: '#/', text: 'Home' }}
          />
        )}
      </main>
    </>
  )
}
