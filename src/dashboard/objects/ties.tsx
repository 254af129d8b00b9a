import { type ReactNode, useState } from 'react';
import type { ObjectDetail, Tie } from '../../gateway/api/schemas.ts';
import { objectPath, shortKind, tieText } from '../../gateway/api/wording.ts';
import { Panel } from '../parts/panels.tsx';

const FIRST_SHOWN = 6;

/** A tree of everything whose change wakes the object. */
export function Ties({ kind, name, namespace, owner, owns, ownsCount, reads, readsCount }: ObjectDetail): ReactNode {
  return (
    <Panel title="What it owns and reads">
      <div className="ties">
        <div className="node self">
          <span>{shortKind(kind)}</span> {name}
        </div>
        <ul>
          <Branch label="owned by" ties={owner ? [owner] : []} home={namespace} />
          <Branch label="owns" ties={owns} total={ownsCount} home={namespace} />
          <Branch label="reads" ties={reads} total={readsCount} home={namespace} />
        </ul>
        {!owner && ownsCount + readsCount === 0 && (
          <p className="quiet">It owns nothing, and its last run read nothing.</p>
        )}
      </div>
    </Panel>
  );
}

interface BranchProps {
  label: string;
  ties: Tie[];
  total?: number;
  /** The object's own namespace, which goes without saying. */
  home: string | undefined;
}

function Branch({ label, ties, total = ties.length, home }: BranchProps): ReactNode {
  const [open, setOpen] = useState(false);
  const shown = open ? ties : ties.slice(0, FIRST_SHOWN);
  const more = `${(total - shown.length).toLocaleString('en')} more`;
  return (
    <>
      {shown.map((tie, index) => (
        <li key={index} data-tie={label}>
          <small>{label}</small>
          <Node tie={tie} home={home} />
        </li>
      ))}
      {total > shown.length && (
        <li data-tie={label}>
          <small>{label}</small>
          {open ? <span className="node">{more}</span> : <button onClick={() => setOpen(true)}>{more}</button>}
        </li>
      )}
    </>
  );
}

function Node({ tie, home }: { tie: Tie; home: string | undefined }): ReactNode {
  const { kind, controller, namespace, name, absent } = tie;
  const content = (
    <>
      <span>{shortKind(kind)}</span> {name && namespace === home ? name : tieText(tie)} {absent && <em>absent</em>}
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
