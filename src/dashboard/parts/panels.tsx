import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Tone } from './badges.tsx';

interface Framed {
  icon: LucideIcon;
  children?: ReactNode;
}

export function Panel({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside && <span className="quiet">{aside}</span>}
      </header>
      {children}
    </section>
  );
}

export function Callout({ tone, icon: Icon, role, children }: Framed & { tone: Tone; role?: 'alert' }): ReactNode {
  return (
    <div className={`callout ${tone}`} role={role}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export function Empty({ icon: Icon, title, children }: Framed & { title: string }): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Loading(): ReactNode {
  return <div className="card loading" role="progressbar" aria-label="Loading" />;
}
