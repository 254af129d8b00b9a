import type { ReactNode } from 'react';
import type { MemberView, Overview } from '../../engine/http/api/schemas.ts';
import { counted, loadOf, restraintOf, versionsOf } from '../../engine/http/api/wording.ts';
import { Badge, type Tone } from '../parts/badges.tsx';
import { Panel } from '../parts/panels.tsx';

const phases: Record<Overview['watches'][number]['phase'], [label: string, Tone]> = {
  watching: ['Watching', 'good'],
  listing: ['Listing', 'busy'],
  absent: ['No CRD', 'plain'],
  forbidden: ['Forbidden', 'bad'],
  failing: ['Failing', 'bad'],
};

export function Processes({ members }: Pick<Overview, 'members'>): ReactNode {
  if (!members)
    return (
      <Panel title="Processes">
        <p className="note">They report through Redis, so they are not known now.</p>
      </Panel>
    );
  const count = (role: string): string => counted(members.filter((member) => member.role === role).length, role);
  return (
    <Panel title="Processes" aside={`${count('gateway')}, ${count('worker')}`}>
      <table>
        <thead>
          <tr>
            <th>Name</th>
            <th>Role</th>
            <th className="wide-only">Version</th>
            <th className="number">Load</th>
          </tr>
        </thead>
        <tbody>
          {members.map((member) => (
            <tr key={member.role + member.id}>
              <td className="name">{member.id}</td>
              <td>
                {member.role} {restraintOf(member) && <Badge tone="warn">{restraintOf(member)}</Badge>}
              </td>
              <td
                className="wide-only"
                title={member.controllers.map(({ name, version }) => `${name}: ${version}`).join('\n')}
              >
                <code>{versionsOf(member)}</code>
              </td>
              <td className="number">
                <Load member={member} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}

function Load({ member }: { member: MemberView }): ReactNode {
  const { running, concurrency } = loadOf(member);
  if (member.role === 'gateway')
    return <span className="quiet">{counted(member.controllers.length, 'controller')}</span>;
  return (
    <>
      <progress className="wide-only" value={running} max={concurrency} aria-hidden /> {running} of {concurrency}
    </>
  );
}

export function Watches({ watches }: Pick<Overview, 'watches'>): ReactNode {
  return (
    <Panel title="Watches" aside="of this gateway">
      <table>
        <thead>
          <tr>
            <th>Kind</th>
            <th>State</th>
            <th className="number">Objects</th>
          </tr>
        </thead>
        <tbody>
          {watches.map(({ name, phase, objects }) => (
            <tr key={name}>
              <td className="name">{name}</td>
              <td>
                <Badge tone={phases[phase][1]}>{phases[phase][0]}</Badge>
              </td>
              <td className="number">{objects?.toLocaleString('en') ?? '?'}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}
