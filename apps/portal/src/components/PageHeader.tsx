import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { asLeft } from './address.ts';

interface PageHeaderProps {
  title: string;
  back?: { to: string; label: string };
  badge?: ReactNode;
  summary?: ReactNode;
  /** Its actions. */
  children?: ReactNode;
}

export function PageHeader({ title, back, badge, summary, children }: PageHeaderProps): ReactNode {
  return (
    <div className="page-header">
      <title>{title}</title>
      {back && (
        <Link className="back" {...asLeft(back.to)}>
          {back.label}
        </Link>
      )}
      <div className="page-title">
        <div className="row">
          <h1>{title}</h1>
          {badge}
        </div>
        {summary && <p className="muted">{summary}</p>}
      </div>
      {children && <div className="row">{children}</div>}
    </div>
  );
}
