import { type ReactNode, useState } from 'react';
import type { ObjectDetail, Link } from '../../engine/http/api/schemas.ts';
import { objectPath, shortKind, linkText } from '../../engine/http/api/wording.ts';
import { Panel } from '../parts/panels.tsx';

const FIRST_SHOWN = 6;

/** A tree of everything whose change wakes the object. */
export function Links({
  kind,
  name,
  namespace,
  owner,
  owns,
  ownsCount,
  reads,
  readsCount,
  last,
  queueProblem,
}: ObjectDetail): ReactNode {
  return (
    <Panel title="What it owns and reads">
      <div className="links">
        <div className="node self">
          <span>{shortKind(kind)}</span> {name}
        </div>
        <ul>
          <Branch label="owned by" links={owner ? [owner] : []} home={namespace} />
          <Branch label="owns" links={owns} total={ownsCount} home={namespace} />
          <Branch label="reads" links={reads} total={readsCount} home={namespace} />
        </ul>
        {!owner && ownsCount + readsCount === 0 && (
          <p className="quiet">
            {queueProblem
              ? 'Without Redis, this is not known.'
              : last
                ? 'It owns nothing, and its last run read nothing.'
                : 'There is no record of what it owns or reads.'}
          </p>
        )}
      </div>
    </Panel>
  );
}

interface BranchProps {
  label: string;
  links: Link[];
  total?: number;
  /** The object's own namespace, which goes without saying. */
  home: string | undefined;
}

function Branch({ label, links, total = links.length, home }: BranchProps): ReactNode {
  const [open, setOpen] = useState(false);
  const shown = open ? links : links.slice(0, FIRST_SHOWN);
  const more = `${(total - shown.length).toLocaleString('en')} more`;
  return (
    <>
      {shown.map((link, index) => (
        <li key={index} data-link={label}>
          <small>{label}</small>
          <Node link={link} home={home} />
        </li>
      ))}
      {total > shown.length && (
        <li data-link={label}>
          <small>{label}</small>
          {open ? <span className="node">{more}</span> : <button onClick={() => setOpen(true)}>{more}</button>}
        </li>
      )}
    </>
  );
}

function Node({ link, home }: { link: Link; home: string | undefined }): ReactNode {
  const { kind, controller, namespace, name, absent } = link;
  const content = (
    <>
      <span>{shortKind(kind)}</span> {name && namespace === home ? name : linkText(link)} {absent && <em>absent</em>}
    </>
  );
  return controller && name ? (
    <a className="node object" title={kind} href={`#${objectPath({ controller, namespace, name })}`}>
      {content}
    </a>
  ) : (
    <div className="node" title={kind}>
      {content}
    </div>
  );
}
